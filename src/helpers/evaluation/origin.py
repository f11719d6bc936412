"""Where a result came from: its data, its profile and its settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar

from helpers.data.dataset import Source, weakest

Value = TypeVar("Value")

PROFILES = ("quick", "standard", "paper")


@dataclass(frozen=True)
class Origin:
    """What travels with a result, so that its captions, stamps and verdicts stay true.

    Attributes
    ----------
    profile : {"quick", "standard", "paper"}
        How much work was done.
    settings : mapping
        The choices in force.
    specified : mapping
        The study's own choices, which are those that its verdicts are about.
    sources : tuple of Source
        The data.
    """

    profile: str = "standard"
    settings: Mapping[str, Any] = field(default_factory=dict)
    specified: Mapping[str, Any] = field(default_factory=dict, repr=False)
    sources: tuple[Source, ...] = ()

    @property
    def changed(self) -> dict[str, Any]:
        """The settings that differ from the study's."""
        return {
            name: value
            for name, value in self.settings.items()
            if name in self.specified and _plain(value) != _plain(self.specified[name])
        }

    @property
    def status(self) -> str:
        """The status of the least real source, or ``"none"`` if there is no data."""
        return weakest(source.status for source in self.sources) if self.sources else "none"

    @property
    def departure(self) -> str:
        """How the run differs from the study's experiment, in words; empty if it does not."""
        changes = ", ".join(f"{name} = {value!r}" for name, value in self.changed.items())
        causes = ["the quick profile"] * (self.profile == "quick")
        return " and ".join(causes + [f"changed settings ({changes})"] * bool(changes))

    def with_settings(self, **settings: Any) -> Self:
        """Return this origin with further choices, such as a list of features made in a cell."""
        return replace(self, settings={**self.settings, **settings})

    def of(self, *data: Any) -> "Origin":
        """Return the origin of something that this run makes from data sets or other results.

        Results keep their own profile and settings; this run's apply only if there are none.
        """
        parts = list(_parts(data))
        origins = [part for part in parts if isinstance(part, Origin)] or [self]
        sources = [s for p in parts for s in (p.sources if isinstance(p, Origin) else [p])]
        settings = {name: value for each in origins for name, value in each.settings.items()}
        changed = {name: value for each in origins for name, value in each.changed.items()}
        return Origin(
            min((each.profile for each in origins), key=PROFILES.index),
            settings | changed,
            {name: value for each in origins for name, value in each.specified.items()},
            tuple(dict.fromkeys(sources)),
        )


@dataclass(frozen=True)
class Result(Generic[Value]):
    """The outcome of an experiment that is not a trial, such as a timing, with its origin."""

    value: Value
    origin: Origin


def _parts(data: Any) -> Iterable[Origin | Source]:
    if isinstance(data, Origin | Source):
        yield data
    elif hasattr(data, "origin") or hasattr(data, "source"):
        yield data.origin if hasattr(data, "origin") else data.source
    elif isinstance(data, str) or hasattr(data, "shape"):
        raise TypeError("data must be loaded data sets, results or None, not bare rows or text.")
    elif data is not None:
        for member in data.values() if isinstance(data, Mapping) else data:
            yield from _parts(member)


def _plain(value: Any) -> Any:
    """Let a tuple or a range equal the list that a study's file holds."""
    return list(value) if isinstance(value, tuple | range) else value
