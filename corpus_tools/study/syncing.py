"""Syncing a session's files by their sound, and saying what could not be synced or is in doubt."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import combinations
from typing import TYPE_CHECKING

from corpus_tools.errors import Problem
from corpus_tools.study.cache import FileCache
from corpus_tools.study.discover import Session
from corpus_tools.study.names import LOGS
from corpus_tools.study.recordings import GIVEN
from corpus_tools.study.settings import MEDIA_ROLES
from corpus_tools.study.uses import Use
from corpus_tools.sync.arrange import Arrangement, Position, arrange
from corpus_tools.sync.link import SHORTEST, Link, Unlinked
from corpus_tools.sync.tree import GAME, MIDWAY, Links, Recording

if TYPE_CHECKING:
    from corpus_tools.sync.trace import Trace

_TARGET = 0.01  # Seconds of error beyond which a sync gets a warning.
_TOGETHER = 0.1  # Seconds within which tracks start together, so that a log may count from either.

Found = dict[tuple[Recording, Recording], Link | Unlinked]


def sync(session: Session, uses: Sequence[Use], files: FileCache) -> tuple[dict[str, Position], list[Problem]]:
    """The position of each file that shares sound with another, by the file's name."""
    by_file: dict[str, list[Use]] = {}
    for use in uses:
        if use.stream is not None:
            by_file.setdefault(use.file.name, []).append(use)
    everything = {_recording(own): own for own in by_file.values()}
    placed = [one for one, own in everything.items() if any(use.role in MEDIA_ROLES for use in own)]
    if len(placed) < 2 or not session.settings.sync:
        return {}, []
    found = _compare(session, everything, files)
    links = {pair: link for pair, link in found.items() if isinstance(link, Link)}
    arranged = arrange(placed, links, remote=session.settings.medium == "remote")
    notes = [*_unsynced(arranged, found), *_doubts(arranged, links)]
    notes += [*_delay_unknown(session, arranged), *_unanchored(arranged, uses)]
    where = session.root / (session.folder or "")
    problems = [
        Problem(message, remedy, where, None if session.folder is not None else session.id, "warning")
        for message, remedy in notes
    ]
    return {one.name: position for one, position in arranged.positions.items()}, problems


def _recording(own: list[Use]) -> Recording:
    used = [use for use in own if use.role in MEDIA_ROLES] or own
    voices = [use for use in used if use.has_voices]
    owners = {use.speaker for use in voices or used}
    return Recording(
        own[0].file.name,
        min(use.start for use in used),
        max(use.end for use in used),
        owners.pop() if len(owners) == 1 else None,
        any(use.role == "track" for use in used),
        own[0].file.offset,
    )


def _sounds(own: list[Use]) -> list[tuple[int, int | None]]:
    """Each distinct sound of a file, used or not, unless the user said to ignore it."""
    distinct: dict[int | None, tuple[int, int | None]] = {}
    for use in own:
        if use.sound and not use.sound.silent and (use.role, use.why) != ("unused", GIVEN):
            distinct.setdefault(use.sound.group, (use.sound.stream, use.channel))
    return list(distinct.values())


def _compare(session: Session, everything: dict[Recording, list[Use]], files: FileCache) -> Found:
    """Every pair of files that have enough sound. A file is decoded only if a pair of it is not in the cache."""
    heard = {
        one: (own[0].file.path, tuple(sounds), one.start, one.end)
        for one, own in everything.items()
        if (sounds := _sounds(own)) and one.end - one.start >= SHORTEST
    }

    @cache
    def trace(one: Recording) -> "Trace":
        from corpus_tools.sync.trace import read_trace

        path, sounds, start, end = heard[one]
        return read_trace(session.root / path, sounds, start, end)

    def compare(a: Recording, b: Recording) -> Link | Unlinked:
        from corpus_tools.sync.estimate import estimate

        return estimate(trace(a), trace(b))

    return {
        (a, b): files.link([heard[a][0], heard[b][0]], [heard[a][1:], heard[b][1:]], partial(compare, a, b))
        for a, b in combinations(heard, 2)
    }


def _unsynced(arranged: Arrangement, found: Found) -> Iterator[tuple[str, str]]:
    groups = arranged.groups
    if len(groups) < 2:
        return
    home = {one: index for index, group in enumerate(groups) for one in group}
    across = {pair: why for pair, why in found.items() if {*pair} <= {*home} and home[pair[0]] != home[pair[1]]}
    loose = [one.name for one in home if _is_assumed(one, arranged)]
    if not loose and not across:
        return
    listed = _listed([" + ".join(one.name for one in group) for group in groups])
    if "repeats" in across.values():
        why = "their sound fits at several offsets, as with looping music or a recorder that was paused"
    elif across:
        why = "they have no sound in common"
    else:
        why = f"that takes sound in both files, and at least {SHORTEST} s of it"
    if loose:
        message = f"{listed} cannot be synced: {why}. The start of {_listed(loose)} is assumed to be 0."
        yield message, "Give the true start in seconds under [offsets] in session.toml."
    else:
        message = f"{listed} cannot be synced: {why}. The given offsets are used unchecked."
        yield message, "To skip the comparison, set sync = false in session.toml or study.toml."


def _is_assumed(one: Recording, arranged: Arrangement) -> bool:
    return arranged.positions[one].offset_method == "assumed" if one in arranged.positions else one.given is None


def _doubts(arranged: Arrangement, links: Links) -> Iterator[tuple[str, str]]:
    for a, b, off in arranged.contradictions:
        message = f"The sound that {a.name} and {b.name} share puts them {off:.2f} s from where the other files do."
        yield message, "Listen to them. If the sync is wrong, give their offsets under [offsets]."
    for one, position in arranged.positions.items():
        error = position.offset_error or 0
        jumps = [(a, link.jump) for (a, b), link in links.items() if one in (a, b) and link.jump]
        if one in arranged.disputed:
            message = (
                f"{one.name} is given the offset {one.given:g} s, but {position.shared_seconds:g} s of sound shared "
                f"with {position.synced_to} put it at {arranged.disputed[one]:.3f} s. The given offset is used."
            )
            yield message, "To go by the sound, remove it from [offsets]."
        elif error > _TARGET and (one.given is None or jumps) and not arranged.contradictions:
            message, remedy = f"{one.name} is synced only to within {error * 1000:.0f} ms", ""
            if jumps:
                file, (time, size) = jumps[0]
                message += f": the lag jumps by {abs(size) * 1000:.0f} ms about {time:.0f} s into {file.name}"
                remedy = "If a recorder paused or dropped sound there, split its file in two at that point."
            yield f"{message}.", remedy


def _delay_unknown(session: Session, arranged: Arrangement) -> Iterator[tuple[str, str]]:
    ears = {ear for one in arranged.positions.values() if one.ear for ear in one.ear.split(", ")} - {MIDWAY}
    if session.settings.medium == "room":
        return
    if GAME in ears:
        message = "The speakers are synced only by sound that is neither's voice, such as the game's."
        remedy = 'If their computers may play it at different times, give [offsets]. In one room, set medium = "room".'
        yield message, remedy
    elif ears:
        message = "No sound shows the delay between the speakers both ways, so their talk is timed as heard by "
        remedy = 'In remote play that shifts the gaps between turns. If they shared a room, set medium = "room".'
        yield f"{message}{_listed(sorted(ears))}.", remedy


def _unanchored(arranged: Arrangement, uses: Sequence[Use]) -> Iterator[tuple[str, str]]:
    """A log cannot be heard, so nothing shows which of the recordings it started with."""
    positions = arranged.positions
    first = next((one for one, position in positions.items() if position.offset_method == "reference"), None)
    logs = [use.file.name for use in uses if use.role in (*LOGS, "transcript") and use.file.offset is None]
    if first and logs and any(abs(position.offset + one.start) > _TOGETHER for one, position in positions.items()):
        message = f"The recordings start at different times, and {_listed(logs)} will count from that of {first.name}."
        line = f'"{first.name}" = {positions[first].offset:g}'
        yield message, f"If that is right, add {line} to [offsets]. If not, give the offset of any one recording."


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
