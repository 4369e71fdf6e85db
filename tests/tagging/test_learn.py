import runpy

import numpy as np
import pandas as pd
import pytest

from corpus_tools.errors import CorpusToolsError
from corpus_tools.resources import bundled
from corpus_tools.tagging.codebook import codebook_from_labels, load_codebook
from corpus_tools.tagging.learn import Dialogue, learn
from corpus_tools.tagging.model import load_model, save_model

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
    save_model(learn(dialogues, CODEBOOK, "de", {}), tmp_path / "model.npz")
    for texts in (list(LINES), [text.lower()[:-1] for text in LINES]):
        given = load_model(tmp_path / "model.npz").predict(list("ABABA"), texts)
        assert [set(labels) for labels in given["move"][:4]] == [{"ask"}, {"tell"}, {"ask"}, {"tell"}]
        assert [set(labels) for labels in given["hue"][:4]] == [{"red"}, {"blue"}, {"red", "blue"}, set()]


def test_a_label_outside_the_codebook_is_refused():
    with pytest.raises(CorpusToolsError, match="'move' has no label 'shout'"):
        learn([Dialogue("1", ["A", "B"], ["Hey", "Hey"], [{"move": ["shout"]}] * 2)], CODEBOOK, "en", {})


def test_a_model_file_with_a_pickle_is_refused(tmp_path):
    np.savez(tmp_path / "model.npz", about=np.array([{}], dtype=object), weights=np.zeros(1))
    with pytest.raises(CorpusToolsError, match="not a tagger's model"):
        load_model(tmp_path / "model.npz")


@pytest.mark.parametrize("scheme", ["acts", "clarification"])
def test_the_shipped_models_match_the_shipped_codebooks_and_examples(scheme):
    build = runpy.run_path(str(bundled("annotations") / "build.py"))
    file = bundled("annotations") / "builtin" / f"{scheme}.npz"
    model = load_model(file)
    assert (model.codebook, model.word_classes) == (load_codebook(scheme).fingerprint, build["word_classes"]())
    assert file.stat().st_size < 2_000_000
    agreed = [
        set(given) == set(labels[layer])
        for dialogue in build["own_examples"]()
        for layer, answers in model.predict(dialogue.speakers, dialogue.texts).items()
        for given, labels in zip(answers, dialogue.labels, strict=True)
    ]
    assert np.mean(agreed) > 0.9
