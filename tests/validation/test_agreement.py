import numpy as np
import pandas as pd
import pytest
from nltk.metrics import masi_distance
from nltk.metrics.agreement import AnnotationTask
from sklearn.metrics import cohen_kappa_score, confusion_matrix, f1_score, precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

from corpus_tools.validation.agreement import NO_LABEL, agreement


def compared(first, second, dyads="d", weight=1.0):
    answers = {"first": [tuple(each) for each in first], "second": [tuple(each) for each in second]}
    return agreement(pd.DataFrame({**answers, "layer": "x", "dyad_id": dyads, "weight": weight}), "one", "two")


def nltk_alpha(first, second, **options):
    answers = [(who, at, frozenset(each)) for who, own in enumerate([first, second]) for at, each in enumerate(own)]
    return AnnotationTask(answers, **options).alpha()


def noisy(answers, size=300):
    rng = np.random.default_rng(1)
    first = rng.choice(answers, size)
    return first, np.where(rng.random(size) < 0.6, first, rng.choice(answers[1:], size))


def test_single_labels_match_scikit_learn_and_nltk():
    first, second = noisy(list("aabbbcd"))
    found = compared(first, second)
    assert found.layers["kappa"][0] == pytest.approx(cohen_kappa_score(first, second))
    assert found.layers["alpha"][0] == pytest.approx(nltk_alpha(first, second))
    expected = precision_recall_fscore_support(first, second)
    assert np.allclose(found.labels[["precision", "recall", "f1", "first"]].T, expected)
    assert np.allclose(found.labels["kappa"], [cohen_kappa_score(first == x, second == x) for x in "abcd"])
    table = found.confusion.pivot(index="first", columns="second", values="utterances")
    assert np.array_equal(table.fillna(0), confusion_matrix(first, second))


def test_sets_of_labels_match_scikit_learn_and_nltk():
    first, second = noisy(["a", "b", "ab", "bc", "abc", "d"])
    found, binary = compared(first, second), MultiLabelBinarizer().fit(["abcd"]).transform
    assert found.layers["alpha"][0] == pytest.approx(nltk_alpha(first, second, distance=masi_distance))
    assert found.layers["kappa"][0] == pytest.approx(cohen_kappa_score(first, second))
    assert found.layers["f1"][0] == pytest.approx(f1_score(binary(first), binary(second), average="micro"))
    assert np.allclose(found.labels["f1"], f1_score(binary(first), binary(second), average=None))


def test_weights_match_scikit_learn():
    first, second = noisy(list("abc"))
    weights = np.where(second == "a", 9.0, 1.0)
    found = compared(first, second, weight=weights)
    assert found.layers["kappa"][0] == pytest.approx(cohen_kappa_score(first, second, sample_weight=weights))
    assert np.allclose(found.labels["f1"], f1_score(first, second, average=None, sample_weight=weights))


def test_no_label_is_an_answer():
    found = compared(["", "ab", "a"], ["", "acd", ""])
    assert found.layers["exact"][0] == pytest.approx(1 / 3)
    assert found.confusion.set_index(["first", "second"])["utterances"].to_dict() == {
        (NO_LABEL, NO_LABEL): 1,
        ("a", NO_LABEL): 1,
        ("a", "a"): 1,
        ("b", "c"): 0.5,
        ("b", "d"): 0.5,
    }


@pytest.mark.parametrize("answer", ["a", ""])
def test_kappa_is_unknown_when_there_is_only_one_answer(answer):
    (row,) = compared([answer] * 8, [answer] * 8, range(8)).layers.itertuples()
    assert row.exact == 1
    assert np.isnan([row.kappa, row.alpha, row.exact_low]).all()


def test_intervals_resample_dyads_and_need_six():
    first, second = "ab" * 200, "ab" * 150 + "ba" * 50
    bunched, spread, few = (
        compared(first, second, dyads).layers.iloc[0]
        for dyads in (np.arange(400) // 50, np.arange(400) // 2 % 8, np.arange(400) % 5)
    )
    assert bunched.kappa == spread.kappa == few.kappa == 0.5
    assert bunched.kappa_low < 0 < 0.45 < spread.kappa_low < 0.5 < spread.kappa_high
    assert np.isnan(few.kappa_low)
