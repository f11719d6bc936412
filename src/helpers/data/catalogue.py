"""The publishers' files, as ``catalogue.toml`` describes them."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from helpers.data.dataset import Status

FACTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@dataclass(frozen=True)
class Part:
    """One split, capture or table of a data set. ``catalogue.toml`` explains the fields."""

    data_set: str
    name: str
    title: str
    files: Sequence[str]
    rows: int
    sources: Sequence[Sequence[str]]
    home: str
    download: str
    bytes: int
    automatic: bool
    counts: Mapping[str, int] = field(default_factory=dict)
    other_names: Sequence[str] = ()
    by_folder: bool = False
    together: bool = False
    collection: bool = False
    group: str = ""
    credit: str = ""

    @property
    def command(self) -> str:
        """The command that fetches this part."""
        command = f"anomalybook data get {self.download}"
        return f"{command} --capture {self.name}" if self.data_set == "kitsune" else command

    def status(self, rows: int, *, simulated: bool = False, **counts: int) -> Status:
        """Return the status of a copy with these counts. A stand-in's mark outranks them."""
        if simulated:
            return "simulated"
        same_labels = self.counts.items() <= counts.items()
        return "official" if rows == self.rows and same_labels else "excerpt"


def _part(data_set: str, name: str) -> Part:
    shared = FACTS[data_set]
    facts = {"data_set": data_set, "download": data_set, "name": name}
    facts |= shared | shared["parts"][name]

    def filled(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(filled, value))
        return value.format_map(facts) if isinstance(value, str) else value

    return Part(**{f.name: filled(facts[f.name]) for f in fields(Part) if f.name in facts})


CATALOGUE = {
    data_set: {name: _part(data_set, name) for name in facts["parts"]}
    for data_set, facts in FACTS.items()
}
ADBENCH_SETS = tuple(CATALOGUE["adbench"])


def all_parts() -> list[Part]:
    """Return the parts of every data set."""
    return [part for parts in CATALOGUE.values() for part in parts.values()]
