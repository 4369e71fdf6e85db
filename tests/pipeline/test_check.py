from corpus_tools.pipeline.check import check
from tests.recordings import BLUE, ORANGE, SILENCE, write_audio
from tests.studies import harper_valley_study, write_study


def cut_off(path):
    path.write_bytes(write_audio(path, ORANGE).read_bytes()[:70_000])


def test_every_problem_is_listed_at_once(tmp_path, cli):
    files = {
        "a/blue.wav": "",
        "a/orange.wav": cut_off,
        "a/events.csv": "nothing,useful\n1,2\n",
        "b/blue.wav": BLUE,
        "b/orange.wav": SILENCE,
        "b/segments.csv": "kind,start,end\nsubtask,3,1\n",
        "b/events.csv": "actor,action,start\ngreen,jump,3500\n",
    }
    write_study(tmp_path, {"out/thesis.txt": "mine"})
    done = cli("check", write_study(tmp_path / "study", files), "-o", tmp_path / "out", status=1)
    for expected in ("is empty", "cut off", "a/events.csv", "silent", "segments.csv", "'green'", '"ms"', "thesis.txt"):
        assert expected in done.stderr
    assert "named after the speaker" in done.stdout


def test_warnings_alone_pass_and_nothing_is_written(tmp_path, cli):
    study = write_study(tmp_path / "study", {"a/blue.wav": BLUE, "a/orange.wav": SILENCE})
    before = sorted(tmp_path.rglob("*"))
    assert "1 session, 0 errors, 2 warnings" in cli("check", study, "-o", tmp_path / "out").stdout
    assert sorted(tmp_path.rglob("*")) == before


def test_a_folder_with_no_session_says_what_to_do(tmp_path):
    for folder in (tmp_path, tmp_path / "missing"):
        assert "pair01/blue.wav" in str(check(folder).problems[-1])


def test_real_calls(data, tmp_path):
    checked = check(harper_valley_study(data, tmp_path, ["0002f70f7386445b"]))
    assert ["given offsets are used" in problem.message for problem in checked.problems] == [True]
    assert checked.files[["speaker", "offset"]].to_numpy().tolist() == [["agent", 2.051], ["caller", 0]]
