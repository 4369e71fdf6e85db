import random
import runpy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from corpus_tools.errors import CorpusToolsError
from corpus_tools.resources import bundled
from corpus_tools.tagging.codebook import codebook_files, codebook_from_labels, load_codebook
from corpus_tools.tagging.features import english_word_classes
from corpus_tools.tagging.learn import Dialogue, describe, learn
from corpus_tools.tagging.model import load_model, save_model
from corpus_tools.tagging.settings import TagSettings

ROWS = [("1", "move", "ask"), ("2", "move", "tell"), ("3", "move", "unused"), ("1", "hue", "red"), ("1", "hue", "blue")]
CODEBOOK = codebook_from_labels("own", pd.DataFrame(ROWS, columns=["utterance_id", "layer", "label"]))
LINES = {
    "Wo ist rot?": {"move": ["ask"], "hue": ["red"]},
    "Hier ist blau.": {"move": ["tell"], "hue": ["blue"]},
    "Wo ist rot und blau?": {"move": ["ask"], "hue": ["red", "blue"]},
    "Hier entlang.": {"move": ["tell"], "hue": []},
    "Nicht kodiert.": {},
}


def test_any_codebook_is_learnt_and_read_back_with_or_without_punctuation(tmp_path):
    dialogues = [Dialogue(str(n), list("ABABA"), list(LINES), list(LINES.values())) for n in range(4)]
    save_model(learn(describe(dialogues, {}), CODEBOOK, "de"), tmp_path / "model.npz")
    for texts in (list(LINES), [text.lower()[:-1] for text in LINES]):
        given = load_model(tmp_path / "model.npz").predict(list("ABABA"), texts)
        assert [set(labels) for labels in given["move"][:4]] == [{"ask"}, {"tell"}, {"ask"}, {"tell"}]
        assert [set(labels) for labels in given["hue"][:4]] == [{"red"}, {"blue"}, {"red", "blue"}, set()]


def test_a_label_outside_the_codebook_is_refused():
    with pytest.raises(CorpusToolsError, match="'move' has no label 'shout'"):
        learn(describe([Dialogue("1", ["A", "B"], ["Hey", "Hey"], [{"move": ["shout"]}] * 2)], {}), CODEBOOK, "en")


def test_a_model_file_with_a_pickle_is_refused(tmp_path):
    np.savez(tmp_path / "model.npz", about=np.array([{}], dtype=object), weights=np.zeros(1))
    with pytest.raises(CorpusToolsError, match="not a tagger's model"):
        load_model(tmp_path / "model.npz")


def test_with_many_examples_a_label_is_learnt_from_what_was_said_two_utterances_before(tmp_path, monkeypatch):
    monkeypatch.setattr("corpus_tools.tagging.learn._ENOUGH_FOR_NETWORK", 100)
    chance = random.Random(0)

    def dialogue(group):
        moves = chance.choices(["ask", "tell"], k=30)
        texts = [text for move in moves for text in ({"ask": "wo", "tell": "hier"}[move], "ja", "so")]
        labels = [{"move": [label]} for move in moves for label in (move, "unused", move)]
        return Dialogue(str(group), list("ABA" * 30), texts, labels)

    examples = describe([dialogue(group) for group in range(60)], {}, "detailed")
    save_model(learn(examples, replace(CODEBOOK, layers=CODEBOOK.layers[:1]), "de"), tmp_path / "model.npz")
    new = dialogue("new")
    given = load_model(tmp_path / "model.npz").predict(new.speakers, new.texts)["move"]
    assert [list(labels) for labels in given] == [labels["move"] for labels in new.labels]


def test_each_shipped_codebook_has_a_model_that_learnt_its_present_wording_and_examples():
    build, remedy = runpy.run_path(str(bundled("annotations") / "build.py")), "run annotations/build.py"
    files = {path.stem: path for path in (bundled("annotations") / "builtin").glob("*.npz")}
    assert files.keys() == codebook_files().keys() == set(TagSettings().schemes)
    for scheme, file in files.items():
        model, spatial = load_model(file), scheme == "perspective"
        assert model.codebook == load_codebook(scheme).fingerprint, remedy
        assert model.word_classes == ({} if spatial else english_word_classes()), remedy
        assert file.stat().st_size < 2_000_000
        agreed = [
            set(given) == set(labels[layer])
            for dialogue in build["frame_examples" if spatial else "own_examples"]()
            for layer, answers in model.predict(dialogue.speakers, dialogue.texts).items()
            for given, labels in zip(answers, dialogue.labels, strict=True)
        ]
        assert np.mean(agreed) > 0.9, remedy


@pytest.mark.parametrize(
    ("text", "frame"),
    [
        ("Grab the jar on your left.", "listener"),
        ("to my right so your left", "speaker"),
        ("Put it by the pilot's left.", "object"),
        ("The jar left of the tin.", "unstated"),
        ("Right, it's right by the tin, and three are left.", "neutral"),
    ],
)
def test_frames_of_reference(text, frame):
    model = load_model(bundled("annotations") / "builtin" / "perspective.npz")
    assert list(model.predict(["A"], [text])["frame"][0]) == [frame]
