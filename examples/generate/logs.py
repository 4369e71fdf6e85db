"""A session's transcript and game logs, as the text of CSV files."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from itertools import groupby

from .play import Play
from .world import PARTNER, Pose, can_see

TICKS_PER_SECOND = 4


def transcript(play: Play) -> str:
    return _csv(["speaker", "start", "end", "text"], map(astuple, play.utterances))


def events(play: Play) -> str:
    rows = map(astuple, sorted(play.events, key=lambda event: event.start))
    return _csv(["actor", "action", "object", "start", "end"], rows)


def segments(play: Play) -> str:
    rows = map(astuple, sorted(play.segments, key=lambda segment: segment.start))
    return _csv(["kind", "name", "start", "end", "target", "speaker", "outcome"], rows)


def objects(play: Play) -> str:
    rows = [(key, thing.kind, thing.name, *thing.size) for key, thing in play.things.items()]
    return _csv(["object", "kind", "name", "size_x", "size_y", "size_z"], rows)


def poses(play: Play) -> str:
    """A row for each fixed thing, then a row a tick for everything that moves."""
    rows: list[tuple[object, ...]] = [
        (key, 0, *thing.centre, thing.yaw, None) for key, thing in play.things.items() if key not in play.paths
    ]
    rows += [(entity, time, *astuple(_logged(play, entity, time))) for time in _ticks(play) for entity in play.paths]
    return _csv(["entity", "time", "x", "y", "z", "yaw", "pitch"], rows)


def visibility(play: Play, condition: str) -> str:
    """A row for each run of ticks at which a player sees a target."""
    rows = []
    for (viewer, target), flags in _flags(play, condition).items():
        for seen, run in groupby(zip(_ticks(play), flags, strict=True), key=lambda tick: tick[1]):
            times = [time for time, _ in run]
            if seen:
                rows.append((viewer, target, times[0], times[-1]))
    return _csv(["viewer", "target", "start", "end"], sorted(rows, key=lambda row: row[2]))


def visibility_flags(play: Play, condition: str) -> str:
    """The same as `visibility`, as a game might log it: a flag a tick, under column names of its own."""
    flags = _flags(play, condition)
    rows = [
        (time, viewer, target, int(seen[tick]))
        for tick, time in enumerate(_ticks(play))
        for (viewer, target), seen in flags.items()
    ]
    return _csv(["clock", "player", "thing", "on_screen"], rows)


def _flags(play: Play, condition: str) -> dict[tuple[str, str], list[bool]]:
    flags: dict[tuple[str, str], list[bool]] = {}
    for time in _ticks(play):
        moving = {entity: _logged(play, entity, time) for entity in play.paths}
        centres = {key: thing.centre for key, thing in play.things.items()}
        centres |= {entity: (pose.x, pose.y, pose.z) for entity, pose in moving.items()}
        for viewer, partner in PARTNER.items():
            for target in [partner, *play.things]:
                flags.setdefault((viewer, target), []).append(can_see(moving[viewer], centres[target], condition))
    return flags


def _ticks(play: Play) -> list[float]:
    return [tick / TICKS_PER_SECOND for tick in range(play.duration * TICKS_PER_SECOND + 1)]


def _logged(play: Play, entity: str, time: float) -> Pose:
    pose = play.pose(entity, time)
    return Pose(round(pose.x, 2), round(pose.y, 2), pose.z, round(pose.yaw, 1) % 360, round(pose.pitch, 1))


def _csv(header: list[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    # Adding zero turns -0.0 into 0.0.
    writer.writerows([f"{round(cell, 2) + 0.0:g}" if isinstance(cell, float) else cell for cell in row] for row in rows)
    return text.getvalue()
