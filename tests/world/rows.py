"""Rows of game logs for tests."""


def pose(entity, time, x=0, y=0, z=0, yaw=None, pitch=None):
    return {"entity": entity, "time": time, "x": x, "y": y, "z": z, "yaw": yaw, "pitch": pitch}


def looking(entity, yaws, x=0, y=0):
    """A player who stays in one place, with a yaw for each time."""
    return [pose(entity, time, x, y, 0, yaw, 0) for time, yaw in yaws.items()]


def thing(name, kind="thing", size=1, start=None, end=None, called=None):
    sizes = dict.fromkeys(["size_x", "size_y", "size_z"], size)
    return {"object": name, "kind": kind, "name": called, **sizes, "start": start, "end": end}


def event(actor, action, target, time):
    return {"actor": actor, "action": action, "object": target, "start": time, "end": time}
