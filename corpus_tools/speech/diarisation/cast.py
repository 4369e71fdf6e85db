"""Who the user says is in a mix. Importing this loads no heavy library."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from corpus_tools.errors import CorpusToolsError

_UNNAMED = re.compile(r"(voice|other)\d+")
_MOMENT = re.compile(r"(-?\d+|\d+(:[0-5]\d){1,2})(\.\d+)?")


@dataclass(frozen=True)
class Member:
    name: str
    player: bool
    speaks_at: str | None = None

    def moments(self) -> list[float]:
        """
        >>> Member("blue", True, "12.5, 1:05").moments()
        [12.5, 65.0]
        """
        given = [] if self.speaks_at is None else re.split(r",\s+", self.speaks_at.strip())
        if all(_MOMENT.fullmatch(part) for part in given):
            return [sum(float(n) * 60**i for i, n in enumerate(reversed(part.split(":")))) for part in given]
        raise CorpusToolsError(
            f"'{self.speaks_at}' is not a time.",
            'Give seconds on the session clock, such as 72.5, "1:12.5", or "72.5, 300" for several.',
            "session.toml",
            f"speakers.{self.name}.speaks_at",
        )


@dataclass(frozen=True)
class Cast:
    """The session's ``speaker_count`` and ``[speakers]``."""

    count: int | None = None
    members: tuple[Member, ...] = ()

    def check(self) -> None:
        """Raise for a ``speaks_at`` that is no time, before any long work."""
        for member in self.members:
            member.moments()

    @classmethod
    def of(cls, session: Mapping[str, Any], participants: Sequence[Mapping[str, Any]]) -> Self:
        members = [
            Member(row["speaker"], bool(row["player"]), None if row.get("speaks_at") is None else str(row["speaks_at"]))
            for row in participants
        ]
        return cls(session.get("speaker_count"), tuple(members))

    @property
    def named(self) -> list[Member]:
        """A member called ``voice1`` or ``other1`` only gives details of that unnamed voice."""
        return [member for member in self.members if not _UNNAMED.fullmatch(member.name)]

    @property
    def players(self) -> int:
        """How many of the voices are players': those named, or else two, unless the count says otherwise."""
        named = sum(member.player for member in self.named)
        if named >= 2:
            return named
        if self.count is None:
            return 2
        return max(self.count - (len(self.named) - named), min(self.count, 2))

    @property
    def expected(self) -> int | None:
        """The fewest voices that there are. A listed experimenter may be silent, and counts only with ``speaks_at``."""
        others = sum(not member.player and member.speaks_at is not None for member in self.named)
        if self.count is None and not others and sum(member.player for member in self.named) < 2:
            return None
        if self.count is not None and self.count < self.players:
            return self.count + others
        return max(self.count or 0, self.players + others)
