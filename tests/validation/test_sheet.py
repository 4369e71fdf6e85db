import pandas as pd
import pytest

from corpus_tools import CorpusToolsError
from corpus_tools.tagging.codebook import Codebook, Layer
from corpus_tools.validation.sheet import read_sheet

NAMES = ["Offer/Option", "Yes, and", "Query", "a+", "a-", "2"]
LAYER = Layer(name="act", multiple=True, labels=[{"name": name, "definition": name} for name in NAMES])


def read(tmp_path, cell, column="own.act"):
    pd.DataFrame([{"utterance_id": "s:1", "utterance": "A: hi", column: cell}]).to_csv(tmp_path / "s.csv", index=False)
    codebook, lines = Codebook("own", "", None, (LAYER,), ""), pd.Series({"s:1": "A: Hi."})
    return read_sheet(tmp_path / "s.csv", codebook, lines.index, lines)[0]["labels"].tolist()


@pytest.mark.parametrize(
    ("cell", "answers"),
    [
        ("query; offer / option,", [("Offer/Option", "Query")]),
        ("Yes, and", [("Yes, and",)]),
        ("A+", [("a+",)]),
        ("None", [()]),
        ("", []),
    ],
)
def test_a_cell_may_hold_several_labels_or_none(tmp_path, cell, answers):
    assert read(tmp_path, cell) == answers


@pytest.mark.parametrize("cell", ["Query?", "Query, none", "a", "-2", "?"])
def test_a_doubtful_cell_is_refused(tmp_path, cell):
    with pytest.raises(CorpusToolsError, match=r"line 2.*is not an answer"):
        read(tmp_path, cell)


def test_another_schemes_sheet_is_refused(tmp_path):
    with pytest.raises(CorpusToolsError, match=r"column called 'own\.act'"):
        read(tmp_path, "Query", "other.act")
