"""The invented game's room: where things stand in each level, and what a player can see.

Metres, z up. A counter runs along y = 0 and carries five curios. Blue plays south of it and orange north, so
blue's left is orange's right.
"""

import math
from dataclasses import dataclass

Point = tuple[float, float, float]

ROOM = 6.0  # From the centre to each wall.
CEILING = 3.4
COUNTER = 0.55
CURIO = 0.75  # Height and width.
EYE = 1.6
SIDE = {"blue": -1, "orange": 1}
PARTNER = {"blue": "orange", "orange": "blue"}
HALF_VIEW = (1.0, 9 / 16)  # Tangents of half the field of view: 90 degrees across a 16:9 screen.

CURIO_NAMES = {
    "a": "pot with a spout",
    "b": "zigzag with a ball",
    "c": "dome on three legs",
    "d": "stem with two arms",
    "e": "dome on two legs",
}
CURIO_ORDER = {"level1": "acebd", "level2": "dbaec", "level3": "bedca"}  # From west to east.
PLATES = {"level1": (-4.0, -5.0), "level2": (-4.0, 4.2), "level3": (4.0, -4.8)}
LEVERS = {"level1": (5.8, 3.0), "level2": (5.8, -3.0), "level3": (-2.9, 5.5)}


@dataclass(frozen=True)
class Thing:
    kind: str
    name: str
    centre: Point
    size: Point
    yaw: float | None = None  # Only for a thing that has a front.


@dataclass(frozen=True)
class Pose:
    x: float
    y: float
    z: float
    yaw: float
    pitch: float


def things(level: str) -> dict[str, Thing]:
    """Everything in a level by id, where it stands at the start."""
    found = {
        f"curio_{letter}": Thing(
            "curio", CURIO_NAMES[letter], (1.3 * (place - 2), 0, COUNTER + CURIO / 2), (CURIO, 0.12, CURIO)
        )
        for place, letter in enumerate(CURIO_ORDER[level])
    }
    found["plate"] = Thing("plate", "floor plate", (*PLATES[level], 0.05), (1.2, 1.2, 0.1))
    found["lever"] = Thing("lever", "lever", (*LEVERS[level], 0.8), (0.4, 0.4, 1.6))
    found["robot"] = Thing("robot", "robot", (-4, 5.5, 0.9), (1, 0.5, 1.8), yaw=270)
    found["door"] = Thing("door", "exit door", (-ROOM, 0, 1.3), (0.1, 3.6, 2.6))
    if level == "level3":
        found["cart"] = Thing("cart", "cart", (1.5, -4.8, 0.4), (1, 0.7, 0.8), yaw=0)
    return found


def facing(x: float, y: float, target: Point) -> Pose:
    """The pose of a player who stands at (x, y) and looks at the target."""
    dx, dy, dz = target[0] - x, target[1] - y, target[2] - EYE
    return Pose(x, y, EYE, math.degrees(math.atan2(dy, dx)) % 360, math.degrees(math.atan2(dz, math.hypot(dx, dy))))


def axes(pose: Pose) -> tuple[Point, Point, Point]:
    """Unit vectors to the right of a pose, above it and ahead of it."""
    yaw, pitch = math.radians(pose.yaw), math.radians(pose.pitch)
    return (
        (math.sin(yaw), -math.cos(yaw), 0.0),
        (-math.cos(yaw) * math.sin(pitch), -math.sin(yaw) * math.sin(pitch), math.cos(pitch)),
        (math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), math.sin(pitch)),
    )


def can_see(pose: Pose, target: Point, condition: str) -> bool:
    """Whether the point is on the player's screen and not behind the counter, or the wall of a split room."""
    dx, dy, dz = target[0] - pose.x, target[1] - pose.y, target[2] - pose.z
    if pose.y * target[1] < 0 and (condition == "split" or pose.z - dz * pose.y / dy < COUNTER):
        return False
    right, up, ahead = (dx * x + dy * y + dz * z for x, y, z in axes(pose))
    return abs(right) <= ahead * HALF_VIEW[0] and abs(up) <= ahead * HALF_VIEW[1]
