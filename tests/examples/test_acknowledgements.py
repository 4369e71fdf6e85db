import runpy
import sys
from pathlib import Path

import pandas as pd

from corpus_tools import analyze
from tests.corpora import add_session, utterances

SCRIPT = Path(__file__).parents[2] / "examples" / "acknowledgements.py"


def test_the_script_gives_each_dyads_rate(tmp_path, monkeypatch, capsys):
    for name, condition, number in [("one", "shared", 1), ("two", "split", 3)]:
        lines = [("AB"[n % 2], n, n + 0.5, "Okay.") for n in range(4)]
        labels = utterances(name, lines)[["utterance_id"]].assign(
            label=["Acknowledgement"] * number + ["Commit"] * (4 - number)
        )
        labels = labels.assign(scheme="acts", layer="discursive_act", annotator="builtin", status="ok")
        add_session(tmp_path, name, lines, {"condition": condition}, labels=labels)
    analyze(tmp_path, ["trends"])
    monkeypatch.setattr(sys, "argv", [str(SCRIPT), str(tmp_path), "condition"])
    script = runpy.run_path(str(SCRIPT), run_name="__main__")
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["mean", "25.0", "75.0"] in lines
    assert lines[-1][:2] == ["Not", "tested:"]
    # Differences of 1, 1, 1, 3, 3, 3 have a mean of 2 and a standard error of 0.447, and t is 2.571.
    paired = pd.DataFrame({"shared": range(6), "split": [1, 2, 3, 6, 7, 8]})
    assert script["compare"](paired).startswith("split minus shared: 95% interval 0.9 to 3.1")
