import pandas as pd
import pytest

from corpus_tools import align
from corpus_tools.store.commit import Recipe
from corpus_tools.store.writer import writing
from tests.world.rows import event, looking, pose, thing

# Blue stands at the origin and orange at (10, -10). The cube is east of blue and north of orange.
THINGS = [pose("cube", 0, x=10), pose("ball", 0, 10, 5)]


def test_gaze_joint_attention_and_following(aligned):
    blue = looking("blue", dict.fromkeys(range(12), 0))
    orange = looking("orange", {time: 90 if time >= 6 else 270 for time in range(12)}, 10, -10)
    lines = [("blue", 0, 1, "hm"), ("blue", 4, 5, "look"), ("orange", 8, 9, "yes")]
    _, (apart, calling, together), _ = aligned(lines, poses=[*blue, *orange, *THINGS])
    assert (apart["speaker_gaze"], apart["speaker_gaze_seconds"], apart["partner_gaze"]) == (["cube"], 11, [])
    assert (apart["joint_attention"], apart["partner_follows"], apart["view_overlap"]) == ([], [], 0)
    assert (calling["partner_follows"], calling["speaker_follows"]) == (["cube"], [])
    assert (together["joint_attention"], together["speaker_gaze_seconds"], together["view_overlap"]) == (["cube"], 5, 1)
    assert (together["distance"], together["relative_orientation"]) == (pytest.approx(200**0.5), 90)


def test_a_sweep_is_no_look_and_the_longest_look_comes_first(aligned):
    yaws = {tick / 10: yaw for tick, yaw in enumerate([0, 0, 0, 26, 90, 90, 90, 90, 90, 90])}
    _, (row,), _ = aligned([("blue", 0, 0.9, "hm")], poses=[*looking("blue", yaws), *THINGS, pose("door", 0, y=9)])
    assert (row["speaker_gaze"], row["speaker_gaze_seconds"]) == (["door", "cube"], 0.5)
    assert (row["joint_attention"], row["distance"]) == (None, None)


def test_a_snapshot_gives_a_gaze_and_no_duration(aligned):
    poses = [*looking("blue", {0: 0, 2: 0, 30: 0}), *THINGS]
    _, (snapshot, between), _ = aligned([("blue", 2, 2, "hm"), ("blue", 9, 9, "hm")], poses=poses)
    assert (snapshot["speaker_gaze"], snapshot["speaker_gaze_seconds"]) == (["cube"], None)
    assert between["speaker_gaze"] is None


def test_gaze_keeps_to_what_a_log_calls_visible(aligned):
    logged = [{"viewer": "blue", "target": "ball", "start": 0, "end": 1, "method": "log"}]
    poses = [*looking("blue", {0: 12, 1: 12}), *THINGS]
    assert aligned([("blue", 0, 1, "hm")], poses=poses, visibility=logged)[1][0]["speaker_gaze"] == ["ball"]


def test_outside_the_logged_stretches_nothing_is_known(aligned):
    segments = [
        {"kind": "logged", "name": table, "speaker": speaker, "start": start, "end": start + 10}
        for table in ("visibility", "events")
        for speaker in ("blue", "orange")
        for start in (0, 20)
    ]
    lines = [("blue", 7, 8, "inside"), ("blue", 14, 15, "gap"), ("blue", 26, 27, "late")]
    _, (inside, gap, late), _ = aligned(lines, segments=segments, events=[event("orange", "jump", None, 22)])
    assert [inside[name] for name in ("speaker_sees", "speaker_actions_before", "speaker_actions_during")] == [[]] * 3
    assert [inside[name] for name in ("partner_actions_after", "partner_next_action", "partner_delay")] == [None] * 3
    assert (gap["speaker_sees"], gap["speaker_actions_during"], late["partner_next_action"]) == (None, None, [])


def test_after_the_game_log_ends_actions_are_unknown(aligned):
    tables = {"poses": looking("blue", {0: 0, 1: 0, 2: 0}), "events": [event("blue", "jump", None, 2)]}
    _, rows, _ = aligned([("blue", 0, 1, "hm"), ("blue", 50, 51, "hm")], **tables)
    assert [row["speaker_actions_during"] for row in rows] == [[], None]


def test_the_delay_to_the_partners_next_action(aligned):
    events = [event("orange", "jump", None, 1.5), event("blue", "ping", None, 6), event("orange", "grab", "cube", 30)]
    _, rows, _ = aligned([("blue", 1, 2, "a"), ("blue", 4, 5, "b"), ("blue", 40, 41, "c")], events=events)
    found = [(row["partner_next_action"], row["partner_delay"]) for row in rows]
    assert found == [(["jump"], -0.5), (["grab cube"], 25), ([], None)]


def test_words_in_time_with_ones_own_action(aligned):
    events = [event("orange", "jump", None, 0), event("blue", "jump", None, 2.7)]
    corpus, _, _ = aligned([("blue", 0, 3, "two one go"), ("blue", 5, 6, "ow")], events=events)
    first, second = corpus.utterances["utterance_id"]
    words = [(first, "two", 0, "measured"), (first, "one", 1, "measured"), (first, "go", 2, "measured")]
    rows = pd.DataFrame([*words, (second, "ow", 5, "estimated")], columns=["utterance_id", "word", "start", "timing"])
    with writing(corpus.path) as writer:
        writer.commit("s", "words", Recipe("import"), {"words": rows.assign(end=rows.start + 0.5, position=rows.index)})
    align(corpus.path)
    assert [cell if cell is None else list(cell) for cell in corpus.context["words_with_action"]] == [["go"], None]


def test_referents(aligned):
    objects = [thing("cube", "cube", called="red cube"), thing("ball", "ball"), thing("c2", "cube", called="blue cube")]
    expected = {
        "the red cubes": ("cube", ["name", "gaze"]),
        "a blue cube": ("c2", ["name"]),
        "get the Beach Thing": ("ball", ["alias"]),
        "that one": ("cube", ["gaze"]),
        "the cube": ("c2", ["name", "next_action"]),
        "grab it": ("ball", ["next_action"]),
        "that's right": (None, []),
        "feeling blue": (None, []),
        "": (None, None),
    }
    lines = [("blue", 10 * number, 10 * number + 1, text) for number, text in enumerate(expected)]
    events = [event("orange", "grab", target, time) for target, time in (("c2", 42), ("ball", 52), ("ball", 62))]
    poses = [*looking("blue", dict.fromkeys(range(90), 0)), *THINGS]
    _, rows, _ = aligned(lines, {"align.aliases.ball": ["beach thing"]}, poses=poses, objects=objects, events=events)
    assert [(row["referent_estimate"], row["referent_cues"]) for row in rows] == list(expected.values())


def test_a_name_that_fits_two_objects_gives_no_estimate_until_one_is_gone(aligned):
    objects = [thing("c1", "cube", end=5), thing("c2", "cube")]
    _, rows, _ = aligned([("blue", 0, 1, "the cube"), ("blue", 8, 9, "the cube")], objects=objects)
    assert [row["referent_estimate"] for row in rows] == [None, "c2"]
