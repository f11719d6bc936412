"""Where a result came from: its data, its profile and its settings."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from helpers.data.dataset import Source, weakest

PROFILES = ("quick", "standard", "paper")

UNKNOWN = Source("rows of unknown origin", "simulated", "")
"""The source of a frame that carries no origin, for it may have come from a stand-in."""

_MOST_REAL_FIRST = ("none", "official", "excerpt", "simulated")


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
    seen : set of Source
        All the data of this run: every source that `of` has been given.
    """

    profile: str = "standard"
    settings: Mapping[str, Any] = field(default_factory=dict)
    specified: Mapping[str, Any] = field(default_factory=dict, repr=False)
    sources: tuple[Source, ...] = ()
    seen: set[Source] = field(default_factory=set, repr=False, compare=False)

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
        self.seen.update(set(sources) - {UNKNOWN})
        return Origin(
            min((each.profile for each in origins), key=PROFILES.index),
            settings | changed,
            {name: value for each in origins for name, value in each.specified.items()},
            tuple(dict.fromkeys(sources)),
            self.seen,
        )

    def at_worst(self, data: Any) -> "Origin":
        """Return the origin of `data`, with any less real source that this run has seen.

        pandas keeps a frame's origin when a column from elsewhere is put into it.
        """
        rank = _MOST_REAL_FIRST.index
        own = rank(self.of(data).status)
        return self.of(data, sorted((s for s in self.seen if rank(s.status) > own), key=str))


def with_origin(frame: pd.DataFrame, *data: Any) -> pd.DataFrame:
    """Have `frame` carry the origin of `data`, which pandas hands on to what is made from it."""
    origin = Origin().of(data)
    fields = [origin.profile, origin.settings, origin.specified, [*map(asdict, origin.sources)]]
    # As text, since pandas copies `attrs` at every step and writes them into Parquet files.
    frame.attrs["origin"] = json.dumps(fields, skipkeys=True, default=_as_json)
    return frame


def _parts(data: Any) -> Iterable[Origin | Source]:
    if isinstance(data, Origin | Source):
        yield data
    elif isinstance(data, pd.DataFrame | pd.Series):
        if "origin" in data.attrs:
            profile, settings, specified, sources = json.loads(data.attrs["origin"])
            yield Origin(profile, settings, specified, tuple(Source(**each) for each in sources))
        else:
            yield UNKNOWN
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


def _as_json(value: Any) -> Any:
    return np.asarray(value).tolist() if isinstance(value, range | np.generic) else repr(value)
