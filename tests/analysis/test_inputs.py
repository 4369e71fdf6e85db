import pandas as pd

from corpus_tools import Corpus
from corpus_tools.analysis.colours import speaker_colours
from corpus_tools.analysis.inputs import load_inputs
from corpus_tools.store.commit import Recipe
from corpus_tools.store.writer import writing
from tests.analysis.studies import add_dialogue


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
