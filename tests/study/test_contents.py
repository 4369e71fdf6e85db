import pytest

from tests.recordings import BLUE, ORANGE

PAIR = {"blue.wav": BLUE, "orange.wav": ORANGE}


def events(*rows):
    return "actor,action,start\n" + "".join(f"{actor},jump,{start}\n" for actor, start in rows)


@pytest.mark.parametrize(
    ("times", "remedy", "setting"),
    [
        ((0, 3500), 'time_unit = "ms"', 'time_unit = "ms"'),
        ((1_700_000_001_000, 1_700_000_002_000), "epoch", 'time_unit = "ms"\norigin = 1700000000000'),
        ((31, 32), "offset", "offset = -30"),
    ],
)
def test_a_log_on_another_clock_and_its_remedy(session, times, remedy, setting):
    (error,) = session(PAIR | {"events.csv": events(*zip(("blue", "orange"), times, strict=True))}).errors
    assert "events.csv" in error
    assert remedy in error
    found = session({"session.toml": f"[events]\n{setting}"})
    assert found.errors + found.warnings == []


def test_a_log_that_outlasts_the_recording_is_a_warning(session):
    found = session(PAIR | {"events.csv": events(("blue", 1), ("orange", 9))})
    assert found.errors == []
    assert "1 of 2 rows" in found.warnings[0]


def test_without_audio_a_log_is_held_against_the_transcript(session):
    found = session({"transcript.csv": "speaker,start,end,text\nblue,0,4,go\n", "events.csv": events(("P1", 3000))})
    assert ['"ms"' in found.errors[0], "'P1'" in found.errors[1]] == [True, True]


def test_a_name_with_no_track(session):
    assert "'P2'" in session(PAIR | {"events.csv": events(("blue", 1), ("P2", 2))}).errors[0]
    assert session({"session.toml": '[events]\nspeakers = {P2 = "orange"}'}).problems == []


def test_a_third_actor_beside_both_players_is_a_warning_until_it_is_listed(session):
    found = session(PAIR | {"events.csv": events(("blue", 1), ("orange", 2), ("turret", 3))})
    assert (found.errors, "'turret'" in found.warnings[0]) == ([], True)
    assert session({"session.toml": "[speakers.turret]\nplayer = false"}).problems == []


def test_two_files_for_one_table_are_joined_only_on_request(session):
    files = {"events.csv": events(("blue", 1)), "events.tsv": events(("orange", 2)).replace(",", "\t")}
    assert "events table too" in session(PAIR | files).errors[0]
    assert session({"session.toml": '[files]\n"events.*" = "events"'}).problems == []


def test_two_transcripts_of_the_same_talk(session):
    talk = "speaker,text\nblue,go\n"
    assert "same talk" in session({"transcript.csv": talk, "transcript.tsv": talk.replace(",", "\t")}).errors[0]


def test_a_transcript_that_cannot_be_read_is_an_error_only_without_audio(session):
    assert "transcript.xyz" in session({"transcript.xyz": "go"}).errors[0]
    found = session(PAIR)
    assert (found.errors, "recognised from the audio" in found.warnings[0]) == ([], True)
