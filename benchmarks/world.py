"""The speed and accuracy of visibility, gaze, referents and the join. From the root of a checkout:

python -m benchmarks.world hour [--moving 10] [--mesh]   a synthetic hour at 60 ticks a second with 100 objects
python -m benchmarks.world join                          25,000 synthetic utterances and a million events
python -m benchmarks.world minecraft CORPUS              an imported and aligned Minecraft Dialogue Corpus
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from corpus_tools import Corpus, align, join
from corpus_tools.world.scene import view_axes
from tests.corpora import add_session

HOUR, TICKS, OBJECTS = 3600, 60, 100


@contextmanager
def timed(what: str) -> Iterator[None]:
    cpu, wall = time.process_time(), time.perf_counter()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(f"{what}: {time.process_time() - cpu:.1f} s of CPU, {time.perf_counter() - wall:.1f} s, peak {peak:.2f} GB")


def write_hour(corpus: Path, moving: int) -> None:
    """Two players wander and look about in a room 100 units across. ``moving`` objects are logged at every tick."""
    random = np.random.default_rng(0)
    times = np.arange(HOUR * TICKS) / TICKS

    def wander(scale: float, seconds: float) -> np.ndarray:
        knots = np.arange(0, HOUR + seconds, seconds)
        return np.interp(times, knots, random.uniform(-scale, scale, len(knots)))

    names = [f"thing_{number}" for number in range(OBJECTS)]
    paths = [
        {"entity": name, "time": times, "x": wander(50, 20), "y": wander(50, 20), "z": 1.6}
        | ({} if name in names else {"yaw": wander(180, 2), "pitch": wander(30, 2)})
        for name in ["blue", "orange", *names[:moving]]
    ]
    x, y, z = random.uniform([-50, -50, 0], [50, 50, 5], (OBJECTS - moving, 3)).T
    resting = {"entity": names[moving:], "time": 0.0, "x": x, "y": y, "z": z}
    lines = [(("blue", "orange")[number % 2], 3.0 * number, 3.0 * number + 2, "this one") for number in range(1200)]
    objects = {"object": names, "kind": "thing", "size_x": 1.0, "size_y": 1.0, "size_z": 1.0}
    add_session(corpus, "hour", lines, poses=pd.concat(map(pd.DataFrame, [*paths, resting])), objects=objects)


def hour(moving: int, mesh: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        corpus, walls = Path(folder) / "corpus", Path(folder) / "walls.stl"
        # In a process of its own, so that the peak memory below is that of aligning.
        writer = get_context("spawn").Process(target=write_hour, args=(corpus, moving))
        writer.start()
        writer.join()
        if mesh:
            import trimesh

            places = np.random.default_rng(1).uniform([-50, -50, 2], [50, 50, 2], (100, 3))
            trimesh.util.concatenate([trimesh.creation.box((8, 1, 8)).apply_translation(p) for p in places]).export(
                walls
            )
        with timed("align: visibility, gaze and context"):
            outcomes = align(corpus, settings={"align.meshes.hour": str(walls)} if mesh else None)
        print(outcomes, f"{len(Corpus.open(corpus).visibility):,} intervals")


def large_join() -> None:
    random = np.random.default_rng(0)

    def spans(number: int, longest: float) -> pd.DataFrame:
        start = random.uniform(0, HOUR, number)
        session = [f"s{value}" for value in random.integers(0, 25, number)]
        return pd.DataFrame({"session_id": session, "start": start, "end": start + random.uniform(0, longest, number)})

    utterances, events = spans(25_000, 4).assign(text="this one"), spans(1_000_000, 1).assign(action="jump")
    with timed("join"):
        print(f"{len(join(utterances, events, 'overlaps')):,} pairs")


def minecraft(path: Path) -> None:
    corpus = Corpus.open(path)
    visibility, poses = corpus.visibility, corpus.poses
    placed = corpus.events.query("action == 'place'")
    placed = join(placed, poses[["session_id", "entity", "time"]], on={"actor": "entity"}, how="left")
    shown = join(placed.drop(columns="time"), visibility, on={"object": "target"}, how="left")["method"].notna()
    posed = placed["time"].notna()
    print(
        f"In view when placed: {shown.mean():.1%} of {len(shown):,}; {shown[posed].mean():.1%} of {posed.sum():,} posed"
    )

    standing = join(
        poses.query("entity == 'Builder'"), corpus.objects[["session_id", "object", "kind", "start", "end"]]
    )
    centres = poses[["session_id", "entity", "x", "y", "z"]].rename(columns={"entity": "object"})
    standing = standing.merge(centres, on=["session_id", "object"], suffixes=("", "_block"))
    standing = join(standing.drop(columns=["start", "end"]), visibility, on={"object": "target"}, how="left")
    towards = standing[["x_block", "y_block", "z_block"]].to_numpy() - standing[["x", "y", "z"]].to_numpy()
    ahead = (towards * view_axes(standing[["yaw", "pitch"]].to_numpy())[:, :, 0]).sum(axis=1)
    behind = standing[ahead < -np.sqrt(3) / 2]
    print(f"In view though wholly behind the builder: {behind['method'].notna().sum():,} of {len(behind):,}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["hour", "join", "minecraft"])
    parser.add_argument("corpus", nargs="?", type=Path)
    parser.add_argument("--moving", type=int, default=0)
    parser.add_argument("--mesh", action="store_true")
    given = parser.parse_args()
    if given.what == "hour":
        hour(given.moving, given.mesh)
    elif given.what == "join":
        large_join()
    else:
        minecraft(given.corpus)
