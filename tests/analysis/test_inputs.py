import pandas as pd

from corpus_tools import Corpus
from corpus_tools.analysis.colours import speaker_colours
from corpus_tools.analysis.cues import context_caution
from corpus_tools.analysis.inputs import load_inputs
from corpus_tools.store.commit import Recipe
from corpus_tools.store.writer import writing
from tests.analysis.studies import add_dialogue
from tests.corpora import add_session, utterances


def test_what_is_left_out_is_counted(tmp_path):
    script = ["A: kept", "B: partly excluded", "A: only touching", "R: robot", "B:"]
    excluded, robot = {"kind": "excluded", "start": 6, "end": 10}, {"speaker": "R", "player": False}
    add_dialogue(tmp_path, "s", script, segments=[excluded], participants=[robot])
    inputs = load_inputs(Corpus.open(tmp_path))
    assert inputs.utterances["text"].tolist() == ["kept", "only touching"]
    assert inputs.notes == [
        "Left out: 1 utterance in 1 excluded stretch.",
        "Left out: 1 utterance by speakers who are not players (R).",
        "Left out: 1 utterance with no transcript.",
    ]


def test_a_persons_label_replaces_the_taggers(tmp_path):
    ids = add_dialogue(tmp_path, "s", ["A: Go", "B: Where?"], annotator="builtin")
    label = {"utterance_id": ids[1], "scheme": "clarification", "layer": "request", "label": "specific"}
    with writing(tmp_path) as writer:
        labels = pd.DataFrame([label]).assign(annotator="human:x", status="ok")
        writer.commit("s", "corrections", Recipe("tag"), {"labels": labels})
    found = load_inputs(Corpus.open(tmp_path)).labels("clarification", "request")
    assert sorted(found[["annotator", "label"]].to_numpy().tolist()) == [["builtin", "none"], ["human:x", "specific"]]


def test_partners_differ_in_colour_however_many_speakers_there_are():
    players = pd.DataFrame({"session_id": [n % 20 for n in range(40)], "speaker": list(map(str, range(40)))})
    colours = players["speaker"].map(speaker_colours(players.assign(player=True)))
    assert colours.groupby(players["session_id"]).nunique().eq(2).all()


def test_excluded_sessions_and_speakers_are_counted_and_keep_their_place(tmp_path):
    add_dialogue(tmp_path, "first", ["A: gone", "B: gone"], {"dyad_id": "d", "order": 1, "excluded": True})
    withdrawn = {"speaker": "B", "player": True, "excluded": True}
    add_dialogue(
        tmp_path, "second", ["A: a", "B: gone", "A: b"], {"dyad_id": "d", "order": 5}, participants=[withdrawn]
    )
    inputs = load_inputs(Corpus.open(tmp_path))
    assert inputs.talk["text"].tolist() == ["a", "b"]
    assert inputs.talk["stretch"].nunique() == 2
    assert inputs.sessions["nth_session"].tolist() == [2]
    assert inputs.notes == [
        "Left out: 2 utterances in 1 excluded session (first).",
        "Left out: 1 utterance by excluded speakers (B).",
    ]


def test_suspect_labels_give_way_and_a_tagger_that_saw_the_game_is_flagged(tmp_path):
    spoken = utterances("s", [("A", 0, 1, "Go"), ("B", 2, 3, "Where?")]).assign(labels_suspect=[False, True])
    labels = spoken[["utterance_id"]].assign(scheme="clarification", layer="request", label="none", status="ok")
    add_session(
        tmp_path,
        "s",
        [],
        utterances=spoken,
        labels=labels.assign(annotator="imported"),
        context=spoken[["utterance_id"]],
    )
    with writing(tmp_path) as writer:
        read = {"context": writer.folder.session("s").fingerprint("context")}
        for annotator, tables in [("builtin", {}), ("llm:x", read)]:
            given = {"labels": labels.assign(annotator=annotator)}
            writer.commit("s", f"tag.{annotator}", Recipe("tag", tables=tables), given, model=annotator)
    inputs = load_inputs(Corpus.open(tmp_path))
    found = inputs.labels("clarification", "request")
    assert found["annotator"].tolist() == ["imported", "llm:x"]
    assert "the imported labels of 1 utterance marked" in inputs.notes[0]
    assert context_caution(inputs, found).startswith("Circular: the tagger (llm:x)")
    assert context_caution(inputs, labels.assign(annotator="builtin")) is None
