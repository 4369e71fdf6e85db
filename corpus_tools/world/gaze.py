"""Looks: the stretches in which one visible target is the nearest to the centre of a player's view."""

import numpy as np
import pandas as pd

from corpus_tools.world.scene import Scene, view_axes
from corpus_tools.world.tracks import Flags, Floats, Track, runs

_GLANCE = 0.2
"""Seconds. A target that is replaced sooner was only swept across."""


def looks(scene: Scene, viewer: str, sights: pd.DataFrame, gaze_angle: float) -> pd.DataFrame:
    """``what``, ``start``, ``end`` and ``turned`` of each look at a target that the viewer's ``sights`` hold.

    ``turned`` says that the look is known to begin at its start, and not in a gap before it.
    """
    track = scene.viewers[viewer]
    codes, names = pd.factorize(pd.Series([body.name for body in scene.placed]))
    targets = names.get_indexer(pd.Index(sights["what"]))
    spans = np.column_stack(
        [targets, np.searchsorted(track.times, sights["start"]), np.searchsorted(track.times, sights["end"], "right")]
    )[targets >= 0]
    nearest = np.full(len(track.times), -1)
    for rows, towards in scene.sweep(viewer):
        visible = _visible(spans, rows.start, len(towards), len(names))[:, codes]
        body = _nearest(towards, view_axes(track.angles[rows])[:, :, 0], visible, scene.halves.max(axis=1), gaze_angle)
        nearest[rows] = np.where(body < 0, -1, codes[body])
    first, last = map(np.flatnonzero, runs(nearest >= 0, track.linked & (np.diff(nearest) == 0)))
    found = {
        "what": names.to_numpy(object)[nearest[first]],
        "start": track.times[first],
        "end": track.times[last],
        "turned": np.append(False, track.linked & ~np.isnan(track.angles[:-1, 0]))[first],
    }
    return pd.DataFrame(found)[_replaced_at(track)[last] - track.times[first] >= _GLANCE - 1e-9]


def _visible(spans: np.ndarray, offset: int, poses: int, targets: int) -> Flags:
    """For a batch of poses and each target, whether one of the spans (target, first pose, last pose + 1) holds."""
    own = spans[(spans[:, 1] < offset + poses) & (spans[:, 2] > offset)]
    changes = np.zeros((poses + 1, targets), np.int32)
    for column, change in ((1, 1), (2, -1)):
        np.add.at(changes, (np.clip(own[:, column] - offset, 0, poses), own[:, 0]), change)
    return changes.cumsum(axis=0)[:-1] > 0


def _nearest(towards: Floats, forward: Floats, visible: Flags, radii: Floats, gaze_angle: float) -> np.ndarray:
    """For each pose the body whose centre is nearest the line of gaze, of those that reach within the angle; or -1."""
    pose, body = np.nonzero(visible)
    vectors = towards[pose, body]
    distances = np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)
    angles = np.arccos(np.clip(np.einsum("ij,ij->i", vectors, forward[pose]) / distances, -1, 1))
    near = angles - np.arcsin(np.minimum(radii[body] / distances, 1)) <= np.radians(gaze_angle)
    scores = np.full(visible.shape, np.inf)
    # Of two in one line, the closer.
    scores[pose[near], body[near]] = angles[near].round(6) + 1e-7 * distances[near] / (1 + distances[near])
    return np.where(np.isfinite(scores.min(axis=1)), scores.argmin(axis=1), -1)


def _replaced_at(track: Track) -> Floats:
    """When the next pose takes each one's place. Before a gap that is not known."""
    return np.append(np.where(track.linked, track.times[1:], np.inf), np.inf)
