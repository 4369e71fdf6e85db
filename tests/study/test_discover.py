import pytest

from tests.recordings import BLUE, ORANGE

TALK = "speaker,start,end,text\nblue,0,1,left one\norange,1,2,got it\n"


def test_defaults_names_and_own_settings_in_that_order(study):
    found = study(
        {
            "study.toml": 'session_names = "{dyad}_level{order}"\nlanguage = "es"\nroom = 1\nday = 2024-05-01',
            "p1_level01/transcript.csv": TALK,
            "p1_level2/transcript.csv": TALK,
            "p1_level2/session.toml": "order = 7\nroom = 2",
            "pilot/transcript.csv": TALK,
        }
    )
    sessions = found.checked.sessions
    assert sessions["dyad_id"].tolist() == ["p1", "p1", "pilot"]
    assert sessions["order"].dropna().tolist() == [1, 7]
    assert sessions["room"].tolist() == [1, 2, 1]
    assert set(sessions["language"]) | set(sessions["day"]) == {"es", "2024-05-01"}
    assert "'pilot' does not fit" in found.warnings[0]


@pytest.mark.parametrize(
    ("settings", "path"),
    [
        ('[files]\n"{session}_{speaker}.wav" = "track"', "p_1_{}.wav"),
        ('[files]\n"audio/{speaker}/{session}.wav" = "track"', "audio/{}/p_1.WAV"),
        ('[files]\n"{session}-{speaker}.wav" = "track"', "p_1/p_1-{}.wav"),
        ('[files]\n"mics/*_{speaker}.wav" = "track"', "p_1/mics/take_{}.wav"),
        ('session_names = "{dyad}/{order}"', "p/1/{}.wav"),
    ],
)
def test_other_layouts(study, settings, path):
    found = study({"study.toml": settings, path.format("blue"): BLUE, path.format("orange"): ORANGE})
    assert found.used("session_id", "speaker") == [("p_1", "blue"), ("p_1", "orange")]
    assert found.errors + found.warnings == []


def test_a_session_without_a_folder_has_its_settings_in_the_study(study):
    settings = '[files]\n"{session}_{speaker}.wav" = "track"\n[sessions.a.offsets]\na_blue.wav = 2.5'
    found = study({"study.toml": settings, "a_blue.wav": BLUE, "a_orange.wav": ORANGE})
    assert found.used("offset") == [(2.5,), (0,)]


def test_one_recording_spans_two_sessions(study):
    rule = '[files]\n"../tapes/day.wav" = {{role = "mix", from = {}, to = {}}}'
    files = {"tapes/day.wav": BLUE + ORANGE, "a/session.toml": rule.format(0, 1), "b/session.toml": rule.format(1, 4)}
    found = study(files)
    assert found.used("session_id", "seconds", "offset") == [("a", 1, 0), ("b", 3, -1)]
    assert found.errors + found.warnings == []


def test_a_study_that_is_one_session(study):
    found = study({"blue.wav": BLUE, "orange.wav": ORANGE})
    assert found.used("session_id", "speaker") == [("study", "blue"), ("study", "orange")]


def test_nothing_is_passed_over_in_silence(study):
    inside = {"transcript.csv": TALK, "blue.sav": "x", "scores.csv": "a,b", "old/blue.wav": BLUE, ".DS_Store": "x"}
    found = study({f"s1/{name}": content for name, content in inside.items()} | {"loose.wav": BLUE, "README.md": "x"})
    assert len(found.rows) == 6
    assert len(found.warnings) == 4
    assert all(name in "".join(found.warnings) for name in ("blue.sav", "scores.csv", "blue.wav", "loose.wav"))


def test_a_corpus_inside_the_study_and_a_loop_of_links_are_not_sessions(study):
    files = {"s1/transcript.csv": TALK, "out/corpus.json": "{}", "out/events.csv": "x"}
    found = study(files | {"s1/again": lambda path: path.symlink_to("..")})
    assert (found.used("session_id"), found.errors + found.warnings) == ([("s1",)], [])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("dyad = pair01", "not valid TOML"),
        ('langauge = "es"', "Did you mean 'language'"),
        ('language = "Spanish"', "ISO 639"),
        ('[offset]\n"transcript.csv" = 1', "Did you mean 'offsets'"),
        ('[offsets]\n"bleu.wav" = 1', "'bleu.wav' matches no file"),
        ('[files]\n"../../outside.wav" = "mix"', "inside the study"),
        ('[files]\n"{dyad}.wav" = "mix"', "{dyad}"),
        ("duration = 3", "another name"),
        ('[speakers.blue]\nroles = "x"', "speakers.blue.roles"),
    ],
)
def test_faults_in_settings(session, settings, message):
    (error,) = session({"transcript.csv": TALK, "session.toml": settings}).errors
    assert "session.toml" in error
    assert message in error
