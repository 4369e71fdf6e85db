import pytest

from corpus_tools import Corpus
from corpus_tools.pipeline.align import align
from tests.corpora import add_session

LINES = [("blue", 10, 12, "grab that one"), ("orange", 20, 21, "done")]


def event(actor, action, thing, start, end=None):
    return {"actor": actor, "action": action, "object": thing, "start": start, "end": end or start}


def sight(viewer, target, start, end):
    return {"viewer": viewer, "target": target, "start": start, "end": end, "method": "log"}


@pytest.fixture
def context(tmp_path):
    def build(lines=LINES, settings=None, **tables):
        add_session(tmp_path, "s", lines, **tables)
        outcomes = align(tmp_path, settings=settings)
        rows = Corpus.open(tmp_path).context.to_dict("records")
        plain = [{name: v.tolist() if hasattr(v, "tolist") else v for name, v in row.items()} for row in rows]
        return plain, " ".join(str(problem) for outcome in outcomes for problem in outcome.problems)

    return build


def test_each_action_falls_before_during_or_after(context):
    events = [
        event("blue", "jump", None, 4.9),
        event("blue", "ping", "cube", 5),
        event("blue", "walk", None, 8, 10),
        event("orange", "grab", "cube", 12),
        event("orange", "drop", "cube", 17),
    ]
    (first, second), notes = context(events=events)
    assert [first[f"speaker_actions_{when}"] for when in ("before", "during", "after")] == [["ping cube"], ["walk"], []]
    assert [first[f"partner_actions_{when}"] for when in ("before", "during", "after")] == [
        [],
        ["grab cube"],
        ["drop cube"],
    ]
    assert (second["partner"], second["speaker_actions_before"], notes) == ("blue", ["drop cube"], "")


def test_the_windows_are_settings(context):
    (first, _), _ = context(events=[event("blue", "jump", None, 1)], settings={"align.before": 9})
    assert first["speaker_actions_before"] == ["jump"]


def test_both_see_only_what_they_see_at_one_moment(context):
    visibility = [
        sight("blue", "cube", 0, 10.5),
        sight("orange", "cube", 11, 15),
        sight("blue", "door", 0, 11),
        sight("orange", "door", 11, 12),
    ]
    (first, second), _ = context(visibility=visibility)
    assert (first["speaker_sees"], first["partner_sees"]) == (["cube", "door"], ["cube", "door"])
    assert (first["both_see"], second["both_see"]) == (["door"], [])


def test_a_missing_log_or_player_is_unknown_and_not_nothing(context):
    (first, _), notes = context(events=[event("blue", "jump", None, 50)])
    assert first["speaker_actions_during"] == []
    assert [first[name] for name in ("partner_actions_during", "speaker_sees", "both_see")] == [None] * 3
    assert "never names orange" in notes


def test_an_untimed_utterance_has_unknown_context(context):
    (_, untimed), notes = context([LINES[0], ("orange", None, None, "hm")], events=[event("orange", "jump", None, 1)])
    assert untimed["speaker_actions_before"] is None
    assert "1 of 2 utterances" in notes


def test_a_third_speaker_is_no_partner_once_declared(context):
    lines, events = [*LINES, ("robot", 30, 31, "well done")], [event("orange", "jump", None, 11)]
    (first, *_), notes = context(lines, events=events)
    assert first["partner_actions_during"] is None
    assert "player = false" in notes
    (first, *_), _ = context(lines, events=events, participants=[{"speaker": "robot", "player": False}])
    assert first["partner_actions_during"] == ["jump"]


def test_the_subtask_is_the_innermost_at_the_start(context):
    spans = [
        ("subtask", "inner", 0, 11),
        ("subtask", "outer", 0, 20),
        ("subtask", "next", 20, 30),
        ("trial", "t", 9, 11),
    ]
    rows, _ = context(segments=[dict(zip(("kind", "name", "start", "end"), span, strict=True)) for span in spans])
    assert [row["subtask"] for row in rows] == ["inner", "next"]


def test_context_goes_when_the_logs_do(context):
    assert context(events=[event("blue", "jump", None, 1)])[0]
    assert context() == ([], "")
