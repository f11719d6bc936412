"""From each measure's findings to one list: the best of each in turn, joined by actor."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from helpers.analysis.results.incidents.log import EventLog, Record
from helpers.analysis.results.incidents.measures import MEASURES, NEWCOMER

_FURTHER = 0.3  # What each further finding counts, of the one before. It only settles near ties.


@dataclass(frozen=True)
class Finding:
    """What one measure says of one actor or conversation.

    Attributes
    ----------
    key : dict
        The parties that its rows share; None where they differ.
    who : int
        The hash of its actor or conversation in the `log`.
    lead : float
        By what factor it clears the measure's bar.
    example : int
        The position of its best row.
    place : int
        In the measure's list, from 1.
    """

    measure: str
    log: EventLog
    key: dict[str, str | None]
    of_conversation: bool
    who: int
    lead: float
    first: float | None
    last: float | None
    example: int
    sentence: str
    place: int = 0

    @classmethod
    def of(
        cls,
        measure: str,
        log: EventLog,
        episode: Record,
        sentence: str,
        *,
        of_conversation: bool = False,
    ) -> Self:
        key = dict(zip(log.reader.parties.key, episode["key"], strict=True))
        who, lead, first, last = (episode[name] for name in ("who", "lead", "first", "last"))
        return cls(
            measure, log, key, of_conversation, who, lead, first, last, episode["example"], sentence
        )

    @property
    def actor(self) -> tuple[str | None, ...]:
        return tuple(self.key[name] for name in self.log.actor)

    @property
    def conversation(self) -> tuple[str | None, ...]:
        return (*self.actor, *(self.key[name] for name in self.log.partners))

    @property
    def subject(self) -> tuple[str | None, ...]:
        return self.conversation if self.of_conversation else self.actor

    @property
    def signature(self) -> int:
        """A number that the same finding has on any day."""
        return int(digest([self.measure, *self.subject]), 16)


@dataclass(frozen=True)
class Case:
    """The findings on one actor or conversation, the best first."""

    subject: tuple[str | None, ...]
    findings: list[Finding]

    @property
    def score(self) -> float:
        return sum(_FURTHER**n / finding.place for n, finding in enumerate(self.findings))


def digest(values: Sequence[str | None]) -> str:
    """Return twelve hexadecimal digits that depend on nothing but these values."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:12]


def in_turn(findings: Iterable[Finding]) -> list[Case]:
    """Rank by the best place in any measure's list, then by its others, then by measure."""
    order = [*MEASURES, NEWCOMER]
    findings = sorted(findings, key=lambda f: (-f.lead, str(f.conversation), f.sentence))
    conversations = {f.subject for f in findings if f.of_conversation}
    cases: dict[tuple[str | None, ...], Case] = {}
    for measure in order:
        listed: dict[tuple[str | None, ...], Finding] = {}
        own = [finding for finding in findings if finding.measure == measure]
        actors = {finding.actor for finding in own}
        for finding in own:
            # The accounts that one address tried are that address's doing.
            first = tuple(finding.key[name] for name in finding.log.reader.parties.actors[0])
            if first in actors and first != finding.actor[: len(first)]:
                continue
            # What an actor did in one conversation belongs with what else is known of that.
            subject = (
                finding.conversation if finding.conversation in conversations else finding.actor
            )
            listed.setdefault(subject, replace(finding, place=len(listed) + 1))
        for subject, finding in listed.items():
            cases.setdefault(subject, Case(subject, [])).findings.append(finding)
    for case in cases.values():
        case.findings.sort(key=lambda finding: finding.place)
    ranked = sorted(
        cases.values(), key=lambda case: (-case.score, order.index(case.findings[0].measure))
    )
    # A program and the one account that runs it are one line.
    lines: dict[str, Case] = {}
    for case in ranked:
        lead = case.findings[0]
        lines.setdefault(str([lead.key, lead.of_conversation]), case)
    return [*lines.values()]
