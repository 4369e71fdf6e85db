"""Ranking a dyad's candidates: a convention is the dyad's own, is used in one way, and lasts."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from corpus_tools.analysis.measures.conventions.candidates import MOSTLY, Expression
from corpus_tools.analysis.measures.conventions.uptake import Line


@dataclass
class Usage:
    """How much some dyads said. Words and occasions are counted by task, and under None for all tasks."""

    words: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    occasions: Counter[tuple[str, str | None, str]] = field(default_factory=Counter)
    dyads: Counter[str] = field(default_factory=Counter)
    mentions: Counter[str] = field(default_factory=Counter)
    namings: Counter[str] = field(default_factory=Counter)

    def add(self, lines: list[Line], found: Mapping[str, Expression]) -> "Usage":
        for line in lines:
            self.words[line.language, line.task] += len(line.words)
            self.words[line.language, None] += len(line.words)
        self.dyads.update(found.keys())
        for key, expression in found.items():
            self.mentions[key] += len(expression.mentions)
            self.namings[key] += sum(mention.naming for _, mention in expression.mentions)
            for line in expression.fresh:
                self.occasions[line.language, line.task, key] += 1
                self.occasions[line.language, None, key] += 1
        return self


def expected(key: str, own: Usage, everyone: Usage) -> float | None:
    """Occasions in as many words at the other dyads' rate, in the same task or over all tasks, whichever is higher."""

    def rate(language: str, task: str | None) -> float:
        words = everyone.words[language, task] - own.words[language, task]
        occasions = everyone.occasions[language, task, key] - own.occasions[language, task, key]
        return occasions / words if words else 0

    parts = [
        length * max(rate(language, task), rate(language, None))
        for (language, task), length in own.words.items()
        if task is not None and everyone.words[language, None] > own.words[language, None]
    ]
    return sum(parts) if parts else None


def cohesion(contents: list[frozenset[str]]) -> float | None:
    """The mean cosine between the content words of two utterances, over all pairs. It takes linear time.

    >>> round(cohesion([frozenset({"bird"}), frozenset({"bird", "fat", "beak", "air"})]), 3)
    0.5
    """
    if len(contents) < 2:
        return None
    total: dict[str, float] = defaultdict(float)
    for content in contents:
        for word in content:
            total[word] += len(content) ** -0.5
    products = math.fsum(value**2 for value in total.values()) - sum(map(bool, contents))
    return max(0, products) / (len(contents) * (len(contents) - 1))


def steadiness(expression: Expression, one_sided: bool) -> float:
    """The cohesion of its utterances. With no partner to take it up, coming in bursts counts against it too."""
    alike = cohesion([line.content for line in expression.uses]) or 0
    return alike * (1 - expression.self_echoes()) ** 3 if one_sided else alike


def score(
    occasions: int, expected: float, steady: float, other_dyads: float, last: float, naming: float, game_term: bool
) -> float:
    """How far an expression outruns what other dyads lead one to expect, lowered by each sign that it is no convention.

    ``last`` is how far through the dyad's talk it was last used, and ``naming`` how often it stands where a name would.

    >>> score(occasions=7, expected=0, steady=1, other_dyads=0, last=1, naming=1, game_term=False)
    3.0
    """
    signs = [(0.85, 1 - last**6), (0.8, other_dyads), (0.25, 1 - min(1, 4 * naming)), (0.75, game_term)]
    excess = math.log2(1 + occasions / (1 + expected))
    return excess * steady * math.prod(1 - most * sign for most, sign in signs)


def discounted(scores: Mapping[str, float], found: Mapping[str, Expression]) -> dict[str, tuple[float, str | None]]:
    """Each score, lowered as far as a better candidate stands in the same utterances; and that one, if it mostly does.

    So the head of the list is not five ways of saying one thing.
    """
    leaders: dict[int, list[str]] = defaultdict(list)
    result = {}
    for key in sorted(scores, key=lambda key: (-scores[key], -len(key), key)):
        uses = found[key].uses
        beside = Counter(leader for line in uses for leader in leaders[line.number]).most_common(1)
        overlap = beside[0][1] / len(uses) if beside else 0
        result[key] = (scores[key] * (1 - 0.8 * overlap) ** 2, beside[0][0] if overlap >= MOSTLY else None)
        if overlap < MOSTLY:
            for line in uses:
                leaders[line.number].append(key)
    return result
