import pandas as pd

from corpus_tools import Corpus, align, analyze
from corpus_tools.analysis.stored import stored_sections
from corpus_tools.store.commit import Recipe
from corpus_tools.store.writer import writing
from tests.corpora import add_session
from tests.world.rows import event, looking, pose

LINES = [("blue", 0, 1, "jump"), ("blue", 10, 11, "again"), ("blue", 20, 21, "nice"), ("blue", 40, 41, "once more")]
EVENTS = [*(event("orange", "jump", None, time) for time in (2, 14, 30)), event("blue", "ping", None, 0.5)]


def section(corpus, acts=(), **tables):
    spoken = add_session(corpus, "s", [*LINES, ("orange", 50, 51, "no")], **tables)
    labels = pd.DataFrame({"utterance_id": spoken["utterance_id"][: len(acts)], "label": list(acts)})
    labels = labels.assign(scheme="acts", layer="discursive_act", annotator="imported", status="ok")
    with writing(corpus) as writer:
        writer.commit("s", "labels", Recipe("import"), {"labels": labels})
    align(corpus)
    assert [outcome.state for outcome in analyze(corpus, ["actions"])] == ["done"]
    return stored_sections(Corpus.open(corpus))[0]


def test_a_directive_that_is_never_followed_counts_as_the_longest(tmp_path):
    found = section(tmp_path, ["Directive", "Directive", "Assertion", "Directive"], events=EVENTS)
    assert found.tables["action_delays"]["delay"].fillna(-1).tolist() == [1, 3, 9, -1]
    text = " ".join(found.display.findings)
    for expected in ("2 of 3 directives", "next action is 3.0 s", "utterances it is 9.0 s", "1 of the 5 utterances"):
        assert expected in text
    assert "unvalidated" in text


def test_no_delay_crosses_an_excluded_stretch(tmp_path):
    segments = [{"kind": "excluded", "start": 12, "end": 13}]
    found = section(tmp_path, ["Directive", "Directive"], events=EVENTS, segments=segments)
    assert found.tables["action_delays"]["delay"].tolist() == [1]
    assert "Left out of the delays: 1 directive" in " ".join(found.notes)


def test_the_field_of_view_is_not_called_seen(tmp_path):
    orange = {time: 90 if time < 5 else 270 for time in range(25)}
    poses = [*looking("blue", dict.fromkeys(range(25), 0)), *looking("orange", orange, 10, -10), pose("cube", 0, x=10)]
    found = section(tmp_path, poses=poses)
    assert len(found.display.findings) == 2
    for finding in found.display.findings:
        assert "in the field of view" in finding
        assert "1 of the 3 utterances" in finding
    assert "run 'corpus-tools tag'" in found.gaps[0]


def test_without_logs_it_does_not_apply(tmp_path):
    assert section(tmp_path).state == "not_applicable"
