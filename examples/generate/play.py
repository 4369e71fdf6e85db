"""Plays a dialogue file out in the room, so that talk, actions and movement share one clock."""

import math
import random
import re
from bisect import bisect_right
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from .world import PARTNER, SIDE, Point, Pose, facing, things

DIALOGUES = Path(__file__).parent / "dialogues"
PLAYERS = {"B": "blue", "O": "orange"}
SPEECH = re.compile(r"([BO])([:<]) (.+)")
WALKING_SPEED = 3.2
TURNING_SPEED = 150.0


@dataclass(frozen=True)
class Utterance:
    speaker: str
    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Event:
    actor: str | None
    action: str
    object: str
    start: float
    end: float


@dataclass(frozen=True)
class Segment:
    kind: str
    name: str
    start: float
    end: float
    target: str | None = None
    speaker: str | None = None
    outcome: int | None = None


def scripts() -> dict[str, list[str]]:
    """The lines of every session, by session id."""
    found = {}
    for path in sorted(DIALOGUES.glob("*.txt")):
        for block in path.read_text(encoding="utf-8").split("== ")[1:]:
            level, *lines = block.strip().splitlines()
            found[f"{path.stem}_{level}"] = lines
    return found


def spoken(script: list[str]) -> list[tuple[str, str]]:
    """The speaker and text of each utterance in a script."""
    return [(PLAYERS[match[1]], match[3]) for match in map(SPEECH.fullmatch, script) if match]


class Play:
    """One session. `lengths` gives each utterance's seconds where it has been voiced; otherwise they are estimated."""

    def __init__(self, session_id: str, script: list[str], lengths: list[float] | None = None) -> None:
        self.things = things(session_id.split("_")[1])
        self.utterances: list[Utterance] = []
        self.events: list[Event] = []
        self.segments: list[Segment] = []
        self.paths = {player: [(0.0, facing(0, 3.6 * side, (0, 0, 1.2)))] for player, side in SIDE.items()}
        if cart := self.things.get("cart"):
            self.paths["cart"] = [(0.0, Pose(*cart.centre, 0, 0))]
        self._random = random.Random(session_id)
        self._lengths = lengths
        self._now = 1.5
        for line in script:
            if match := SPEECH.fullmatch(line):
                self._say(PLAYERS[match[1]], match[3], overlaps=match[2] == "<")
            else:
                direction, *words = line.split()
                names = [PLAYERS.get(word) or (f"curio_{word}" if len(word) == 1 else word) for word in words]
                getattr(self, f"_{direction.removeprefix('@')}")(*names)
        self.duration = math.ceil(self._now + 1)
        self.segments += [
            Segment("subtask", "match the curios", 0, self._exit_start),
            Segment("subtask", "open the door", self._exit_start, self.duration),
        ]

    def pose(self, entity: str, time: float) -> Pose:
        """Where a player or the cart is, easing between the waypoints of its path."""
        path = self.paths[entity]
        index = bisect_right(path, time, key=lambda waypoint: waypoint[0])
        if index == len(path):
            return path[-1][1]
        (start, before), (end, after) = path[index - 1], path[index]
        share = (time - start) / (end - start)
        share = share * share * (3 - 2 * share)
        after = replace(after, yaw=before.yaw + _turn(before, after))
        pose = Pose(*(a + (b - a) * share for a, b in zip(astuple(before), astuple(after), strict=True)))
        return replace(pose, yaw=pose.yaw % 360)

    def centre(self, entity: str, time: float) -> Point:
        if entity not in self.paths:
            return self.things[entity].centre
        pose = self.pose(entity, time)
        return pose.x, pose.y, pose.z

    def _between(self, low: float, high: float) -> float:
        return low + (high - low) * self._random.random()

    def _say(self, speaker: str, text: str, overlaps: bool) -> None:
        if self._lengths:
            length = self._lengths[len(self.utterances)]
        else:
            length = (0.25 + 0.052 * len(text) + 0.14 * text.count(",")) * self._between(0.9, 1.15)
        if overlaps:
            last = self.utterances[-1]
            start = last.end - min(self._between(0.2, 0.6), (last.end - last.start) / 2)
        else:
            start = self._now + 0.06 + self._between(0, 0.8) ** 2
        start = max([start, *(said.end + 0.35 for said in self.utterances if said.speaker == speaker)])
        start = round(start, 2)
        self.utterances.append(Utterance(speaker, start, round(start + length, 2), text))
        self._now = max(self._now, start + length)

    def _move(self, player: str, goal: Pose, start: float) -> tuple[float, float]:
        """Set off once any earlier move is over, and return the times of leaving and arriving."""
        free, here = self.paths[player][-1]
        start = max(start, free)
        distance = math.hypot(goal.x - here.x, goal.y - here.y)
        end = start + max(0.4, distance / WALKING_SPEED, abs(_turn(here, goal)) / TURNING_SPEED)
        self.paths[player] += [(start, here), (end, goal)]
        return start, end

    def _look(self, player: str, thing: str) -> None:
        here = self.paths[player][-1][1]
        _, end = self._move(player, facing(here.x, here.y, self.centre(thing, self._now)), self._now - 0.6)
        self._now = max(self._now, end - 0.4)

    def _approach(self, player: str, thing: str) -> float:
        """Walk to within reach of a curio or the lever, unless already there, and return the time of arriving."""
        x, y, z = self.things[thing].centre
        spot = (x * (1 - 1.9 / math.hypot(x, y)), y * (1 - 1.9 / math.hypot(x, y))) if y else (x, 2.0 * SIDE[player])
        goal = facing(*spot, (x, y, max(z, 1.1)))
        free, here = self.paths[player][-1]
        if here == goal:
            return free
        start, end = self._move(player, goal, self._now - 0.6)
        if (here.x, here.y) != spot:
            self.events.append(Event(player, "walk_to", thing, start, end))
        if not y:
            watcher = self.paths[PARTNER[player]][-1][1]
            self._move(PARTNER[player], facing(watcher.x, watcher.y, (0.6 * x, 0, 1.2)), start + 0.3)
        return end

    def _go(self, player: str, thing: str) -> None:
        self._now = max(self._now, self._approach(player, thing) - 0.5)

    def _card(self, describer: str, curio: str) -> None:
        self._trial = (self._now, curio, describer)
        self.events.append(Event(None, "show_card", curio, self._now, self._now))
        self._step_back()
        self._now += 0.3

    def _press(self, player: str, curio: str) -> None:
        self._now = max(self._now, self._approach(player, curio)) + 0.15
        start, target, describer = self._trial
        self.events.append(Event(player, "press", curio, self._now, self._now))
        self._now += 0.1
        self.events.append(Event(None, "accept" if curio == target else "reject", curio, self._now, self._now))
        name = f"card {len(self.segments) + 1}"
        self.segments.append(Segment("trial", name, start, self._now, target, describer, int(curio == target)))
        self._now += 0.2

    def _step_back(self) -> None:
        for player, side in SIDE.items():
            x = 0.15 * self.paths[player][-1][1].x + self._between(-0.3, 0.3)
            self._move(player, facing(x, side * self._between(3.5, 3.8), (0, 0, 1.2)), self._now + 0.2)

    def _exit(self) -> None:
        self._exit_start = self._now
        self._step_back()

    def _step(self, player: str) -> None:
        x, y, _ = self.things["plate"].centre
        self._look(player, "plate")
        ahead = self.paths[player][-1][1]
        start, end = self._move(player, replace(ahead, x=x, y=y), self._now - 0.6)
        self._move(player, facing(x, y, (1, 0, 1.2)), end)
        self.events += [Event(player, "walk_to", "plate", start, end), Event(player, "step_on", "plate", end, end)]
        if "cart" not in self.things:  # Where there is a cart, a player is too light.
            self.events.append(Event(None, "unlock", "lever", end, end))
        self._now = max(self._now, end)

    def _push(self, player: str) -> None:
        cart = self.paths["cart"][-1][1]
        goal = self.things["plate"].centre[0]
        behind = facing(cart.x - 1.4, cart.y, (cart.x + 0.5, cart.y, 0.8))
        start, end = self._move(player, behind, self._now - 1.2)
        self.events.append(Event(player, "walk_to", "cart", start, end))
        start, end = end, end + 1.6
        self.paths[player].append((end, replace(behind, x=goal - 1.4)))
        self.paths["cart"] += [(start, cart), (end, replace(cart, x=goal))]
        self.events += [Event(player, "push", "cart", start, end), Event(None, "unlock", "lever", end, end)]
        self._now = max(self._now, end)

    def _pull(self, player: str) -> None:
        start = max(self._now, self._approach(player, "lever"))
        self._now = start + 0.5
        self.events += [
            Event(player, "pull", "lever", start, self._now),
            Event(None, "open", "door", self._now, self._now + 1.5),
        ]
        self._now += 0.6
        for either in SIDE:
            self._look(either, "door")


def _turn(before: Pose, after: Pose) -> float:
    """The shorter way round from one yaw to the other, in degrees."""
    return (after.yaw - before.yaw + 180) % 360 - 180
