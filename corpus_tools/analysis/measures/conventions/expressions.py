"""Cutting utterances into the runs of words that could name something. Only spaCy's tokenizer is needed."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from corpus_tools.text import spoken

LONGEST = 4
_INTERNATIONAL = frozenset({"ok", "okay", "okej", "okey", "yes", "yeah", "haha", "hahaha", "hm", "hmm", "mm", "mhm"})
_CUT_OFF = re.compile(r"[^\W_]+(?:-+|[–—])(?=\s|$)")
_DRAWN_OUT = re.compile(r"(.)\1{2,}")  # "Ooooh", "hmmmm".


class Mention(NamedTuple):
    """An expression in an utterance. ``offset`` counts words, and ``naming`` says that it stands where a name would."""

    expression: str
    offset: int
    length: int
    naming: bool


class Reading(NamedTuple):
    length: int
    mentions: list[Mention]


@dataclass(frozen=True)
class Lexicon:
    """A language's tokenizer, and its words by the classes of ``english.toml``."""

    tokenizer: Any
    general: frozenset[str]
    light: frozenset[str] = frozenset()
    links: frozenset[str] = frozenset()
    determiners: frozenset[str] = frozenset()
    plurals: bool = False

    def is_content(self, word: str) -> bool:
        if word in self.general or not any(map(str.isalpha, word)) or (len(word) == 1 and word.isascii()):
            return False
        return not any(_DRAWN_OUT.sub(short, word) in self.general for short in (r"\1", r"\1\1"))


@cache
def lexicon(language: str) -> Lexicon:
    """English has lists of its own. Other languages have spaCy's stop words, where spaCy knows them."""
    import spacy

    code = re.split("[-_]", language.lower())[0]
    try:
        blank = spacy.blank(code)
    except (ImportError, LookupError, ValueError):
        blank = spacy.blank("xx")
    if blank.lang != "en":
        return Lexicon(blank.tokenizer, _INTERNATIONAL.union(blank.Defaults.stop_words))
    lists = tomllib.loads(Path(__file__).with_name("english.toml").read_text(encoding="utf-8"))
    classes = {name: frozenset(members.split()) for name, members in lists.items()}
    general = classes["function"] | classes["discourse"] | classes["everyday"]
    return Lexicon(blank.tokenizer, general, classes["light"], classes["links"], classes["determiners"], plurals=True)


def read(texts: pd.Series, language: str) -> list[Reading]:
    """The expressions of each text: up to four words within a clause, which begin and end with a content word.

    A regular English plural is read as its singular, where ``texts`` hold that too.

    >>> [m.expression for m in read(pd.Series(["Okay, I think the white panel."]), "en")[0].mentions]
    ['white', 'white panel', 'panel']
    """
    known = lexicon(language)
    clauses = {text: _clauses(text, known) for text in set(texts)}
    vocabulary = {word for found in clauses.values() for clause in found for word in clause}
    content = set(filter(known.is_content, vocabulary))
    forms = {word: _singular(word, content) if known.plurals else word for word in content}
    readings = {}
    for text, found in clauses.items():
        mentions: list[Mention] = []
        length = 0
        for clause in found:
            mentions += _mentions(clause, length, forms, known)
            length += len(clause)
        readings[text] = Reading(length, mentions)
    return [readings[text] for text in texts]


def _clauses(text: str, known: Lexicon) -> list[list[str]]:
    """The words between punctuation marks. A cut-off word is a break, and a hyphen inside a word is none."""
    clauses: list[list[str]] = [[]]
    for token in known.tokenizer(re.sub(r"(?<=\w)-(?=\w)", " ", _CUT_OFF.sub(",", spoken(text))).lower()):
        if any(map(str.isalnum, token.text)):
            clauses[-1].append(token.text)
        elif clauses[-1]:
            clauses.append([])
    return clauses


def _singular(word: str, content: set[str]) -> str:
    if not word.endswith("s") or word.endswith("ss") or len(word) < 4:
        return word
    guesses = [word[:-1], re.sub("(?<=[sxh])es$", "", word), re.sub("ies$", "y", word)]
    return next((guess for guess in guesses if guess in content), word)


def _is_container(clause: list[str], place: int) -> bool:
    """Whether this is the "can" of "watering can", and not the modal."""
    return clause[place] == "can" and re.fullmatch(r"\w+(?<!th)ing", clause[place - 1]) is not None


def _mentions(clause: list[str], offset: int, forms: dict[str, str], known: Lexicon) -> Iterator[Mention]:
    led = False
    for first, word in enumerate(clause):
        if word not in forms:
            led = word in known.determiners
            continue
        run: list[str] = []
        for last in range(first, min(first + LONGEST, len(clause))):
            following = clause[last]
            content = following in forms or _is_container(clause, last)
            if not content and following not in known.links:
                break
            form = forms.get(following, following)
            if form in run:  # A restart, as in "the panel the panel".
                break
            run.append(form)
            if content and any(part not in known.light and part not in known.links for part in run):
                at_end = last + 1 == len(clause) or clause[last + 1] not in forms
                naming = at_end and (led or (first == 0 and last + 1 == len(clause)))
                yield Mention(" ".join(run), offset + first, len(run), naming)
