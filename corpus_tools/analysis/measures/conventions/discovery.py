"""Finding and ranking the expressions that each dyad makes its own."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

from corpus_tools.analysis.measures.conventions.expressions import Mention
from corpus_tools.analysis.measures.conventions.uptake import Line, fresh_uses
from corpus_tools.analysis.settings import AnalyzeSettings

_ONE_SIDED_SHARE = 0.8
_ONE_SIDED_WORDS = 200
_OCCASIONS_ALONE = 3
_MOSTLY = 0.7

_CONVENTIONS = {
    "dyad_id": "string",
    "expression": "string",
    "introduced_by": "string",
    "taken_up_by": "string",
    "shared": "bool",
    "uses": "int64",
    "occasions": "int64",
    "sessions": "int64",
    "expected": "float64",
    "other_dyads": "float64",
    "game_term": "bool",
    "variant_of": "string",
    "score": "float64",
}
_USES = {
    "dyad_id": "string",
    "expression": "string",
    "session_id": "string",
    "utterance_id": "string",
    "speaker": "string",
    "echo": "bool",
    "progress": "float64",
}


class Candidate(NamedTuple):
    mentions: list[tuple[Line, Mention]]
    uses: list[Line]
    fresh: list[Line]


@dataclass
class Usage:
    """How much some dyads said. Each is counted by task, and under None for all tasks in the language."""

    words: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    occasions: Counter[tuple[str, str | None, str]] = field(default_factory=Counter)

    def add(self, lines: list[Line], found: dict[str, Candidate]) -> "Usage":
        for line in lines:
            self.words[line.language, line.task] += line.length
            self.words[line.language, None] += line.length
        for expression, candidate in found.items():
            for line in candidate.fresh:
                self.occasions[line.language, line.task, expression] += 1
                self.occasions[line.language, None, expression] += 1
        return self


def discover(
    lines: list[Line], unordered: set[str], game_words: set[str], settings: AnalyzeSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables ``conventions`` and ``convention_uses``. The ``unordered`` dyads' sessions have no known order."""
    dyads = {dyad_id: list(own) for dyad_id, own in groupby(lines, lambda line: line.dyad_id)}
    everyone = Usage()
    users: Counter[str] = Counter()
    for own in dyads.values():
        found = _expressions(own, settings)
        everyone.add(own, found)
        users.update(found.keys())
    naming = _naming_shares(lines)
    rows, uses = [], []
    for dyad_id, own in dyads.items():
        found = _expressions(own, settings)
        usage, progress = Usage().add(own, found), _progress(own)
        kept = _maximal(_recurring(found, is_one_sided(own)))
        described = []
        for expression, candidate in kept.items():
            expected = _expected(expression, usage, everyone)
            others = None if expected is None else (users[expression] - 1) / (len(dyads) - 1)
            game_term = game_words.issuperset(expression.split())
            span = progress[candidate.uses[-1].number] - progress[candidate.uses[0].number]
            row = {"dyad_id": dyad_id, "expression": expression, **_history(candidate, dyad_id not in unordered)}
            row |= {"expected": expected, "other_dyads": others, "game_term": game_term}
            row["score"] = score(row["occasions"], expected or 0, others or 0, span, naming[expression], game_term)
            described.append(row)
        for row in _ranked(described, kept):
            rows.append(row)
            candidate = kept[row["expression"]]
            fresh = {line.number for line in candidate.fresh}
            for line in candidate.uses:
                place = (line.session_id, line.utterance_id, line.speaker)
                uses.append((dyad_id, row["expression"], *place, line.number not in fresh, progress[line.number]))
    return (
        pd.DataFrame(rows, columns=list(_CONVENTIONS)).astype(_CONVENTIONS),
        pd.DataFrame(uses, columns=list(_USES)).astype(_USES),
    )


def score(occasions: int, expected: float, other_dyads: float, span: float, naming: float, game_term: bool) -> float:
    """How far an expression outruns what other dyads lead one to expect, lowered by each sign that it is no convention.

    The signs are that other dyads use it too, that it lasts for little of the dyad's talk, that it seldom stands
    where a name would, and that the game's logs use it. The score ranks, and has no unit.

    >>> score(occasions=7, expected=0, other_dyads=0, span=1, naming=1, game_term=False)
    3.0
    """
    signs = [other_dyads, 1 - span, 1 - min(1, 2 * naming), game_term]
    return math.log2(1 + occasions / (1 + expected)) * math.prod(1 - sign / 2 for sign in signs)


def is_one_sided(lines: Iterable[Line]) -> bool:
    """Whether the partner says so little, in share and in words, that they show uptake by acting, not by speaking."""
    said: Counter[str] = Counter()
    for line in lines:
        said[line.speaker] += line.length
    most = max(said.values())
    return most >= _ONE_SIDED_SHARE * said.total() and said.total() - most < _ONE_SIDED_WORDS


def _expressions(lines: list[Line], settings: AnalyzeSettings) -> dict[str, Candidate]:
    mentions = defaultdict(list)
    for line in lines:
        for mention in line.mentions:
            mentions[mention.expression].append((line, mention))
    found = {}
    for expression, pairs in mentions.items():
        uses = list({line.number: line for line, _ in pairs}.values())
        found[expression] = Candidate(pairs, uses, fresh_uses(uses, settings))
    return found


def _recurring(found: dict[str, Candidate], one_sided: bool) -> dict[str, Candidate]:
    return {
        expression: candidate
        for expression, candidate in found.items()
        if len({line.speaker for line in candidate.fresh}) > 1
        or (one_sided and len(candidate.fresh) >= _OCCASIONS_ALONE)
    }


def _maximal(candidates: dict[str, Candidate]) -> dict[str, Candidate]:
    """Drop an expression that mostly occurs inside a longer one: "white", if it is nearly always "white panel"."""
    inside = {
        (line.number, mention.offset + skipped, length)
        for candidate in candidates.values()
        for line, mention in candidate.mentions
        for length in range(1, mention.length)
        for skipped in range(mention.length - length + 1)
    }
    return {
        expression: candidate
        for expression, candidate in candidates.items()
        if sum((line.number, mention.offset, mention.length) in inside for line, mention in candidate.mentions)
        < _MOSTLY * len(candidate.mentions)
    }


def _history(candidate: Candidate, ordered: bool) -> dict[str, Any]:
    """Without the order of the sessions, the first user is known only if they are first in each session."""
    firsts = [next(uses).speaker for _, uses in groupby(candidate.uses, lambda line: line.session_id)]
    introducer = firsts[0] if ordered or len(set(firsts)) == 1 else None
    others = [line.speaker for line in candidate.fresh if line.speaker != firsts[0]]
    return {
        "introduced_by": introducer,
        "taken_up_by": others[0] if others and introducer is not None else None,
        "shared": bool(others),
        "uses": len(candidate.uses),
        "occasions": len(candidate.fresh),
        "sessions": len(firsts),
    }


def _expected(expression: str, own: Usage, everyone: Usage) -> float | None:
    """Occasions in as many words at the other dyads' rate, in the same task or over all tasks, whichever is higher."""

    def rate(language: str, task: str | None) -> float:
        words = everyone.words[language, task] - own.words[language, task]
        occasions = everyone.occasions[language, task, expression] - own.occasions[language, task, expression]
        return occasions / words if words else 0

    parts = [
        length * max(rate(language, task), rate(language, None))
        for (language, task), length in own.words.items()
        if task is not None and everyone.words[language, None] > own.words[language, None]
    ]
    return sum(parts) if parts else None


def _naming_shares(lines: list[Line]) -> dict[str, float]:
    met = Counter(mention.expression for line in lines for mention in line.mentions)
    naming = Counter(mention.expression for line in lines for mention in line.mentions if mention.naming)
    return {expression: naming[expression] / number for expression, number in met.items()}


def _progress(lines: list[Line]) -> dict[int, float]:
    return {line.number: place / max(len(lines) - 1, 1) for place, line in enumerate(lines)}


def _ranked(rows: list[dict[str, Any]], candidates: dict[str, Candidate]) -> list[dict[str, Any]]:
    """Best first. One that mostly occurs in the utterances of a better one is its variant, and scores half."""

    def order(row: dict[str, Any]) -> tuple[float, str]:
        return -row["score"], row["expression"]

    leaders: dict[int, list[str]] = defaultdict(list)
    for row in sorted(rows, key=order):
        uses = candidates[row["expression"]].uses
        beside = Counter(leader for line in uses for leader in leaders[line.number]).most_common(1)
        if beside and beside[0][1] >= _MOSTLY * len(uses):
            row |= {"variant_of": beside[0][0], "score": row["score"] / 2}
        else:
            for line in uses:
                leaders[line.number].append(row["expression"])
    return sorted(rows, key=order)
