"""The public ``Corpus``: the store's reader, and the state of the game world at a moment."""

import json
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from corpus_tools.errors import CorpusToolsError
from corpus_tools.store import corpus as store
from corpus_tools.world.scene import READS, Scene, load_scene

_POSE = ["x", "y", "z", "yaw", "pitch"]


@dataclass(frozen=True)
class Moment:
    """Each table's rows that hold at ``time``. ``poses`` has a row for each player and each object that exists."""

    session_id: str
    time: float
    poses: pd.DataFrame
    objects: pd.DataFrame
    visibility: pd.DataFrame
    events: pd.DataFrame
    segments: pd.DataFrame
    utterances: pd.DataFrame


class Corpus(store.Corpus):
    """A corpus folder. Each table and analysis is an attribute, read afresh as a DataFrame.

    ``Corpus.open("corpus").utterances`` is the same as ``Corpus.open("corpus").table("utterances")``.
    """

    def at(self, session: str, time: float) -> Moment:
        """The state of a session's world, ``time`` seconds on its clock.

        Poses are interpolated, except across a teleport. They are null in a gap and outside their log.
        """
        if self.table("sessions", session).empty:
            known = self.table("sessions")["session_id"]
            remedy = f"The sessions are: {', '.join(known.head(10))}{', …' * (len(known) > 10)}."
            raise CorpusToolsError(f"There is no session called '{session}'.", remedy, self.path)
        if not math.isfinite(time):
            raise CorpusToolsError(f"{time} is not a time.", "Give seconds on the session clock.")
        tables = {name: self.table(name, session) for name in READS}
        objects = tables["objects"]
        holding = {"objects": objects[~(objects["start"] > time) & ~(objects["end"] < time)]}
        for name in ("visibility", "events", "segments", "utterances"):
            rows = self.table(name, session)
            holding[name] = rows[(rows["start"] <= time) & (rows["end"] >= time)]
        aligned = self.table("provenance", session).query("stage == 'align'")["settings"]
        max_gap = json.loads(aligned.iloc[0]).get("max_gap") if len(aligned) else None
        poses = _poses(load_scene(tables, max_gap), time)
        return Moment(session, time, poses, **{name: rows.reset_index(drop=True) for name, rows in holding.items()})


def _poses(scene: Scene, time: float) -> pd.DataFrame:
    now = np.array([float(time)])
    found = {
        body.name: [*body.track.place_at(now)[0], *body.track.angles_at(now)[0]] if body.track else [np.nan] * 5
        for body in sorted(scene.bodies, key=lambda body: (body.name not in scene.players, body.name, body.start))
        if body.start <= time <= body.end
    }
    return pd.DataFrame([[name, *pose] for name, pose in found.items()], columns=["entity", *_POSE])
