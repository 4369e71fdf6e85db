"""What the shared room looks like at one moment, as flat coloured polygons in drawing order."""

import math
from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from .play import Play
from .world import CEILING, COUNTER, CURIO, PARTNER, ROOM, SIDE, Point, Pose

Colour = tuple[float, ...]
Face = tuple[np.ndarray, Colour]
Outline = list[tuple[float, float]]

PLAYER_COLOURS = {"blue": (66, 148, 255), "orange": (255, 138, 48)}
GOLD, GREEN, RED = (250, 204, 84), (72, 214, 140), (240, 84, 84)
SLATE, STEEL, WHITE = (52, 62, 84), (150, 162, 182), (244, 247, 252)


def _arc(x: float, z: float, radius: float, first: int = 0, last: int = 345) -> Outline:
    angles = map(math.radians, range(first, last + 1, 15))
    return [(x + radius * math.cos(angle), z + radius * math.sin(angle)) for angle in angles]


def _leg(top: float, foot: float) -> Outline:
    return [(top - 0.07, 0.5), (foot - 0.05, 0), (foot + 0.05, 0), (top + 0.07, 0.5)]


# Anticlockwise outlines in x and z, one unit high.
# fmt: off
CURIOS: dict[str, list[Outline]] = {
    "curio_a": [[*_arc(-0.14, 0.34, 0.35, 105, 330), (0.36, 0.34), (0.52, 0.76), (0.4, 0.76), (0.27, 0.47),
                 *_arc(-0.14, 0.34, 0.35, 15, 75), (-0.14, 1.0)]],
    "curio_b": [[(-0.1, 0), (0.42, 0.3), (0, 0.46), (0.3, 0.62), (0.04, 0.76), (-0.42, 0.42), (0.02, 0.26), (-0.34, 0)],
                _arc(0.04, 0.87, 0.14)],
    "curio_c": [[*_arc(0, 0.5, 0.48, 0, 180), *_leg(-0.28, -0.42), *_leg(0, 0), *_leg(0.28, 0.42)]],
    "curio_d": [[(-0.09, 0), (0.09, 0), (0.09, 0.32), (0.4, 0.42), (0.4, 1), (0.23, 1), (0.23, 0.55), (0, 0.48),
                 (-0.23, 0.55), (-0.23, 0.78), (-0.4, 0.78), (-0.4, 0.42), (-0.09, 0.32)]],
    "curio_e": [[*_arc(0, 0.5, 0.48, 0, 180), *_leg(-0.24, -0.36), *_leg(0.24, 0.36)]],
}
# fmt: on


def faces(play: Play, player: str, time: float) -> Iterator[Face]:
    """Everything that the player might see, the farthest first."""
    pose = play.pose(player, time)
    eye = np.array([pose.x, pose.y, pose.z])
    done = {(event.action, event.object): event for event in play.events if event.start <= time}

    def progress(action: str, thing: str) -> float:
        event = done.get((action, thing))
        return min(1.0, (time - event.start) / (event.end - event.start)) if event else 0.0

    yield from _room()
    yield from _door(progress("open", "door"))
    lamp = GREEN if ("unlock", "lever") in done else RED
    plate, lever, robot = (play.things[key] for key in ("plate", "lever", "robot"))
    partner = play.pose(PARTNER[player], time)
    solids = [
        (plate.centre, _box(eye, plate.centre, plate.size, lamp)),
        (lever.centre, _lever(eye, lever.centre, progress("pull", "lever"), lamp)),
        (robot.centre, _figure(eye, Pose(*robot.centre, 270, 0), STEEL)),
        ((partner.x, partner.y, 0), _figure(eye, partner, PLAYER_COLOURS[PARTNER[player]])),
    ]
    solids.sort(key=lambda solid: -math.dist(solid[0][:2], eye[:2]))
    yield from (face for centre, solid in solids if centre[1] * pose.y < 0 for face in solid)
    yield from _box(eye, (0, 0, (COUNTER - 0.06) / 2), (2 * ROOM, 0.7, COUNTER - 0.06), SLATE)
    yield from _box(eye, (0, 0, COUNTER - 0.03), (2 * ROOM, 0.8, 0.06), (104, 118, 146))
    for key in sorted(CURIOS, key=lambda key: -abs(play.things[key].centre[0] - pose.x)):
        x = play.things[key].centre[0]
        button = GREEN if ("accept", key) in done else RED if ("reject", key) in done else WHITE
        yield np.array([(x + dx, 0.36 * SIDE[player], z) for dx, z in _arc(0, 0.3, 0.11)]), button
        for outline in CURIOS[key]:
            yield from _prism(eye, (x, 0, COUNTER), [(CURIO * dx, CURIO * z) for dx, z in outline], 0.12, GOLD)
    yield from (face for centre, solid in solids if centre[1] * pose.y > 0 for face in solid)


def _room() -> Iterator[Face]:
    steps = list(pairwise(np.linspace(-ROOM, ROOM, 9)))
    for (i, (x0, x1)), (j, (y0, y1)) in product(enumerate(steps), repeat=2):
        floor = (176, 194, 220) if y0 < 0 else (220, 200, 182)
        yield np.array([(x0, y0, 0), (x1, y0, 0), (x1, y1, 0), (x0, y1, 0)]), _shade(floor, 1 - 0.07 * ((i + j) % 2))
        corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
        yield np.array([(x, y, CEILING) for x, y in corners]), WHITE if i % 3 == j % 3 == 0 else (66, 76, 98)
    for wall, (i, (a, b)), along_x in product((-ROOM, ROOM), enumerate(steps), (True, False)):
        stripe = PLAYER_COLOURS["blue" if (wall if along_x else a) < 0 else "orange"]
        bands = [(0, CEILING, (226, 231, 240)), (0, 0.2, SLATE), (2.7, 2.85, stripe)]
        for low, high, colour in bands:
            corners = [(a, low), (b, low), (b, high), (a, high)]
            points = [(along, wall, z) if along_x else (wall, along, z) for along, z in corners]
            yield np.array(points), _shade(colour, (1 if along_x else 0.88) - 0.03 * (i % 2))


def _door(raised: float) -> Iterator[Face]:
    for half, low, high, colour in [(1.95, 0, 2.7, SLATE), (1.8, 0, 2.6, GREEN), (1.8, 2.5 * raised, 2.6, STEEL)]:
        yield np.array([(-ROOM, -half, low), (-ROOM, half, low), (-ROOM, half, high), (-ROOM, -half, high)]), colour


def _lever(eye: np.ndarray, centre: Point, pulled: float, lamp: Colour) -> Iterator[Face]:
    x, y, _ = centre
    yield from _box(eye, (x, y, 0.5), (0.4, 0.4, 1), SLATE)
    lean = 0.3 * (2 * pulled - 1)
    yield from _prism(
        eye, (x, y, 1), [(-0.03, 0), (0.03, 0), (lean + 0.03, 0.45), (lean - 0.03, 0.45)], 0.06, STEEL, 90
    )
    yield from _box(eye, (x, y + lean, 1.5), (0.18, 0.18, 0.18), lamp)


def _figure(eye: np.ndarray, pose: Pose, colour: Colour) -> Iterator[Face]:
    """A player or the robot, whose visor shows which way it faces."""
    foot, turn = (pose.x, pose.y, 0), pose.yaw + 90
    legs = [(-0.22, 0), (-0.05, 0), (0, 0.6), (0.05, 0), (0.22, 0), (0.22, 0.7), (-0.22, 0.7)]
    body = [(-0.24, 0.7), (0.24, 0.7), (0.26, 1.1), (0.33, 0.72), (0.44, 0.74), (0.36, 1.36)]
    body += [(-x, z) for x, z in reversed(body[2:])]
    yield from _prism(eye, foot, legs, 0.24, _shade(colour, 0.7), turn)
    yield from _prism(eye, foot, body, 0.3, colour, turn)
    yield from _prism(eye, foot, _arc(0, 1.6, 0.23), 0.32, colour, turn)
    ahead = np.array([math.cos(math.radians(pose.yaw)), math.sin(math.radians(pose.yaw)), 0])
    if (eye - foot) @ ahead > 0.2:
        visor = [*_arc(0.09, 1.62, 0.07, -90, 90), *_arc(-0.09, 1.62, 0.07, 90, 270)]
        yield from _prism(eye, tuple(foot + 0.17 * ahead), visor, 0.02, WHITE, turn)


def _box(eye: np.ndarray, centre: Point, size: Point, colour: Colour) -> Iterator[Face]:
    x, z = size[0] / 2, size[2] / 2
    return _prism(eye, centre, [(-x, -z), (x, -z), (x, z), (-x, z)], size[1], colour)


def _prism(
    eye: np.ndarray, origin: tuple[float, ...], outline: Outline, depth: float, colour: Colour, turn: float = 0
) -> Iterator[Face]:
    """The faces turned to the eye of an upright outline, thickened along y and then turned about z."""
    across = np.array([math.cos(math.radians(turn)), math.sin(math.radians(turn)), 0])
    through, up = np.array([-across[1], across[0], 0]), np.array([0, 0, 1])
    middle = origin + np.array(outline) @ np.array([across, up])
    half = through * depth / 2 * np.sign((eye - origin) @ through)
    sides = []
    for a, b in pairwise([*middle, middle[0]]):
        edge = (b - a) / np.linalg.norm(b - a)
        normal = across * edge[2] - up * (edge @ across)
        if (eye - a) @ normal > 0:
            sides.append((np.array([a + half, b + half, b - half, a - half]), _shade(colour, 0.8 + 0.25 * normal[2])))
    yield from sorted(sides, key=lambda side: -np.linalg.norm(side[0].mean(axis=0) - eye))
    if (eye - origin - half) @ half > 0:
        yield middle + half, _shade(colour, 0.96)


def _shade(colour: Colour, light: float) -> Colour:
    return tuple(min(255.0, float(channel * light)) for channel in colour)
