import pytest

from corpus_tools.analysis.result import NotApplicable
from tests.analysis.studies import add_dialogue, computed


def links(corpus, script, **options):
    """For each request: its line, then the lines of its source, its answer and its resolution."""
    ids = add_dialogue(corpus, "s", script, annotator="builtin", **options)
    rows = computed(corpus, "clarifications")[0].tables["clarifications"]
    named = rows[["utterance_id", "source_id", "answer_id", "resolved_id"]].to_dict("split")["data"]
    return [tuple(None if each is None else ids.index(each) for each in row) for row in named]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (["A: Take the cube", "A: Um", "B: Which? #specific", "A: Uh", "A: Red", "B: Okay"], [(2, 0, 4, 4)]),
        (
            ["A: The cube", "B: What? #open", "A: The cube", "B: Red? #candidate", "A: Yes"],
            [(1, 0, 2, 4), (3, 2, 4, 4)],
        ),
        (["A: Go", "B: Where? #specific", "A: Huh? #open", "B: Where to", "A: Left"], [(1, 0, 4, 4), (2, 1, 3, 3)]),
        (["A: Take the cube", "B: Which? #specific"], [(1, 0, None, None)]),
        (["B: What? #open", "A: Nothing"], [(0, None, 1, 1)]),
        (["A: Turn it", "B: Like this? #action_check", "A: Yes"], [(1, None, 2, 2)]),
        (["A: A tower", "A: Yeah, okay", "B: How tall? #specific", "A: The", "A: Six"], [(2, 0, 4, 4)]),
    ],
    ids=["fillers", "asked again", "nested", "unanswered", "no source", "action check", "fragments"],
)
def test_a_request_is_linked(tmp_path, script, expected):
    assert links(tmp_path, script) == expected


@pytest.mark.parametrize(("medium", "answer"), [("room", None), ("chat", 5)])
def test_a_late_reply_answers_only_in_chat(tmp_path, medium, answer):
    script = ["A: Go", "B: Where? #specific", *["B: Hello"] * 3, "A: Left"]
    assert links(tmp_path, script, session={"medium": medium}) == [(1, 0, answer, answer)]


def test_links_do_not_cross_an_excluded_stretch(tmp_path):
    script = ["A: Go", "B: Where? #specific", "A: Off the record", "A: Left"]
    assert links(tmp_path, script, segments=[{"kind": "excluded", "start": 9, "end": 13}]) == [(1, 0, None, None)]


def test_rates_count_labelled_players_and_keep_action_checks_apart(tmp_path):
    script = ["A: Go on", "B: Where? #specific", "A: Left", "B: Here? #action_check", "A: Yes #failed", "R: Eh? #open"]
    add_dialogue(tmp_path, "s", script, annotator="builtin", participants=[{"speaker": "R", "player": False}])
    result, display = computed(tmp_path, "clarifications")
    rates = result.tables["clarification_rates"][["speaker", "utterances", "words", "requests", "action_check"]]
    assert rates.to_numpy().tolist() == [["A", 2, 3, 0, 0], ["B", 2, 2, 1, 1]]
    assert result.tables["clarifications"].loc[0, ["resolved_at", "turns"]].tolist() == [12, 2]
    assert display.findings[0] == (
        "The labels mark 1 clarification request in 4 utterances: 25.0 per 100 utterances "
        "(1 dyad, too few for an interval). The labels are unvalidated."
    )
    assert display.findings[2].endswith("2 turns and 7.0 seconds.")
    assert "Left out of the rates: 1 utterance with no usable label." in result.notes


def test_unanswered_requests_stay_in_the_median(tmp_path):
    add_dialogue(tmp_path, "a", ["A: Go", "B: Where? #specific", "A: Left"], annotator="builtin")
    for session_id in "bc":
        add_dialogue(tmp_path, session_id, ["A: Go", "B: Where? #specific"], annotator="builtin")
    finding = computed(tmp_path, "clarifications")[1].findings[-1]
    assert "1 (33%)" in finding
    assert "median" not in finding


def test_an_untimed_transcript_gives_turns_and_no_seconds(tmp_path):
    add_dialogue(tmp_path, "s", ["A: Go", "B: Where? #specific", "A: Left"], timed=False, annotator="human:x")
    result, display = computed(tmp_path, "clarifications")
    assert result.tables["clarifications"]["resolved_at"].isna().all()
    assert display.findings[-1].endswith("the median is 2 turns.")
    assert "unvalidated" not in " ".join(display.findings)
    assert "no times" in result.gaps[0]


def test_labels_that_mark_no_request_give_a_true_zero(tmp_path):
    add_dialogue(tmp_path, "s", ["A: Go", "B: Okay"], annotator="builtin")
    result, display = computed(tmp_path, "clarifications")
    assert result.tables["clarifications"].empty
    assert display.findings[0].startswith("None of 2 utterances")


@pytest.mark.parametrize(("annotator", "reason"), [(None, "corpus-tools tag"), ("imported", r"\(yes\)")])
def test_without_usable_labels_it_does_not_apply(tmp_path, annotator, reason):
    add_dialogue(tmp_path, "s", ["B: What? #yes"], annotator=annotator)
    with pytest.raises(NotApplicable, match=reason):
        computed(tmp_path, "clarifications")
