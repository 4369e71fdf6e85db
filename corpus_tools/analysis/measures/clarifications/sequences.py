"""From a clarification request to its trouble source, its answer and its resolution, by their places in the talk."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from corpus_tools.text import words

REQUESTS = ("open", "specific", "candidate")
ACTION_CHECK = "action_check"

_LOOK_BACK = 12
_LOOK_AHEAD = 6
_FILLERS = frozenset({"uh", "um", "uhm", "umm", "er", "erm", "hm", "hmm", "the", "a", "and", "then", "so", "but", "to"})
_BACKCHANNELS = _FILLERS | {
    "mm",
    "mhm",
    "mm-hm",
    "mm-hmm",
    "uh-huh",
    "oh",
    "ah",
    "ok",
    "okay",
    "yeah",
    "yep",
    "alright",
}


class Turn(NamedTuple):
    """An utterance. ``kind`` is its label, and an unknown time is NaN."""

    utterance_id: str
    speaker: str
    start: float
    end: float
    text: str
    kind: str | None


def link_requests(talk: Sequence[Turn], patience: float) -> Iterator[dict[str, Any]]:
    """A row for each request and action check in one unbroken stretch of talk.

    The *answer* is the next thing that someone else says, within six utterances and ``patience`` seconds, leaving
    aside fillers, requests of their own and talk that ends before the request does.
    It *resolves* the request unless the asker's next words are another
    request, in which case both are resolved together.
    """
    resolutions: dict[int, int | None] = {}
    answers = {place: _answer(talk, place, patience) for place, turn in enumerate(talk) if _asks(turn)}
    for place, answer in reversed(answers.items()):
        again = None if answer is None else _asks_again(talk, answer, talk[place].speaker, patience)
        resolutions[place] = answer if again is None else resolutions[again]
    for place, answer in answers.items():
        request, end = talk[place], resolutions[place]
        source = _source(talk, place) if request.kind in REQUESTS else None
        yield {
            "utterance_id": request.utterance_id,
            "source_id": None if source is None else source.utterance_id,
            "answer_id": None if answer is None else talk[answer].utterance_id,
            "resolved_id": None if end is None else talk[end].utterance_id,
            "resolved_at": None if end is None else talk[end].end,
            "turns": None
            if end is None
            else 1 + sum(talk[i].speaker != talk[i + 1].speaker for i in range(place, end)),
        }


def _asks(turn: Turn) -> bool:
    return turn.kind in REQUESTS or turn.kind == ACTION_CHECK


def _says_more_than(turn: Turn, these: frozenset[str]) -> bool:
    """Speech that was not transcribed is taken to say something."""
    return turn.text == "" or not these.issuperset(words(turn.text))


def _following(talk: Sequence[Turn], place: int, patience: float) -> Iterator[int]:
    for later in range(place + 1, min(place + 1 + _LOOK_AHEAD, len(talk))):
        if talk[later].start - talk[place].end > patience:
            return
        if _asks(talk[later]) or _says_more_than(talk[later], _FILLERS):
            yield later


def _answer(talk: Sequence[Turn], place: int, patience: float) -> int | None:
    """A request in reply opens a nested sequence, so the answer is what its speaker says after that."""
    request = talk[place]
    for later in _following(talk, place, patience):
        turn = talk[later]
        if turn.speaker != request.speaker and turn.kind not in REQUESTS and not turn.end < request.end:
            return later
    return None


def _asks_again(talk: Sequence[Turn], answer: int, asker: str, patience: float) -> int | None:
    """The asker's request within two utterances of the answer. A later one is about something new."""
    for later in list(_following(talk, answer, patience))[:2]:
        if talk[later].speaker == asker:
            return later if talk[later].kind in REQUESTS else None
    return None


def _source(talk: Sequence[Turn], place: int) -> Turn | None:
    """Another speaker's last utterance that is more than a backchannel, or failing that their last."""
    recent = reversed(talk[max(place - _LOOK_BACK, 0) : place])
    others = [turn for turn in recent if turn.speaker != talk[place].speaker]
    return next((turn for turn in others if _says_more_than(turn, _BACKCHANNELS)), others[0] if others else None)
