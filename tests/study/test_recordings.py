import pytest

from tests.recordings import BLUE, ORANGE, SILENCE, hum
from tests.studies import streams

MIX = BLUE + ORANGE
GAME = hum([(0, 4)], pitch=400) / 4
PAIR = {"blue.wav": BLUE, "orange.wav": ORANGE}
TRACKS = [("blue.wav", "track", "blue"), ("orange.wav", "track", "orange")]
WHERE = ("stream", "channel", "role", "speaker")


def test_a_track_for_each_speaker(session):
    found = session(PAIR)
    assert (found.used(), found.errors, found.warnings) == (TRACKS, [], [])


def test_a_screens_sound_is_a_track_only_where_there_is_no_other(session):
    found = session({"blue.wav": BLUE, "blue.mp4": streams(MIX, GAME), "orange.mp4": streams(ORANGE)})
    assert found.used() == [
        ("blue.mp4", "screen", "blue"),
        ("blue.wav", "track", "blue"),
        ("orange.mp4", "screen", "orange"),
        ("orange.mp4", "track", "orange"),
    ]
    assert found.errors == []


@pytest.mark.parametrize(
    ("name", "samples", "expected"),
    [
        ("mixed.wav", MIX, [(0, None, "mix", None)]),
        ("mixed.mp3", [MIX, MIX], [(0, None, "mix", None)]),
        ("mixed.wav", [SILENCE, MIX], [(0, 1, "mix", None)]),
        ("mixed.wav", [BLUE + 0.8 * ORANGE, ORANGE + 0.8 * BLUE], [(0, None, "mix", None)]),
        ("mixed.wav", [BLUE, ORANGE], [(0, 0, "track", "channel0"), (0, 1, "track", "channel1")]),
        ("take3.wav", [BLUE, BLUE, ORANGE, SILENCE], [(0, 0, "track", "channel0"), (0, 2, "track", "channel2")]),
    ],
)
def test_one_file_for_all(session, name, samples, expected):
    found = session({name: samples})
    assert (found.used(*WHERE), found.errors) == (expected, [])


def test_a_lone_file_is_a_speakers_unless_the_settings_name_others(session):
    assert "only one track" in session({"take3.wav": MIX}).warnings[0]
    assert session({"session.toml": 'speakers = ["blue", "orange"]'}).used() == [("take3.wav", "mix", None)]


def test_screens_beside_a_mix_add_no_voice(session):
    found = session({"mixed.wav": MIX, "blue.mp4": streams(BLUE), "orange.mp4": streams(ORANGE)})
    assert found.used("role") == [("screen",), ("mix",), ("screen",)]


def test_the_first_of_several_streams_is_never_just_taken(session):
    found = session({"2024-05-01 10-00-00.mkv": streams(MIX, BLUE, ORANGE)})
    assert found.used("role") == [("screen",)]
    assert "streams 1, 2, 3 differ" in found.errors[0]


def test_streams_that_are_copies_or_silent_leave_one(session):
    found = session({"blue.mkv": streams(SILENCE, BLUE, BLUE), "orange.wav": ORANGE})
    assert found.used("stream", "role") == [(0, "screen"), (2, "track"), (0, "track")]
    assert [row["why"] for row in found.rows if row["role"] == "unused"] == ["silent", "the same sound as stream 2"]


def test_any_stream_or_channel_can_be_given_a_role(session):
    settings = """[files]
    "obs.mkv" = [{stream = 1, role = "mix"}, {stream = 3, role = "game"},
                 {stream = 2, channel = 0, speaker = "blue"}, {stream = 2, channel = 1, speaker = "orange"}]"""
    found = session({"obs.mkv": streams(MIX, [BLUE, ORANGE], GAME, GAME), "session.toml": settings})
    assert found.used(*WHERE) == [
        (0, None, "screen", None),
        (1, None, "mix", None),
        (2, 0, "track", "blue"),
        (2, 1, "track", "orange"),
        (3, None, "game", None),
    ]
    assert (found.rows[-1]["why"], found.errors) == ("not named under [files]", [])


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('{stream = 7, speaker = "blue"}', "no stream 7"),
        ('{stream = 0, role = "mix"}', "is video"),
        ('{stream = 1, channel = 1, speaker = "blue"}', "no channel 1"),
        ('{channel = 0, speaker = "blue"}', "no single audio stream"),
        ('{stream = 1, speaker = "blue", from = 9}', "'from' is 9 s"),
        ('[{stream = 1, speaker = "blue"}, {stream = 1, speaker = "orange"}]', "same sound"),
    ],
)
def test_a_rule_that_does_not_fit_the_file(session, rule, message):
    found = session({"obs.mkv": streams(BLUE, ORANGE), "session.toml": f'[files]\n"obs.mkv" = {rule}'})
    assert message in found.errors[0]


@pytest.mark.parametrize("extra", [{"blue.mp3": BLUE}, {"mixed.wav": MIX}, {"screen.mp4": streams(MIX)}])
def test_a_second_copy_of_a_voice_is_left_out(session, extra):
    found = session(PAIR | extra)
    assert ([row for row in found.used() if row[1] != "screen"], found.errors) == (TRACKS, [])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"blue.wav": MIX, "orange.wav": MIX}, "'orange' has the same sound as 'blue'"),
        ({"blue.wav": BLUE, "mixed.wav": MIX}, "in both a track and a mix"),
        ({"blue.wav": BLUE, "blue.flac": ORANGE}, "both hold the voice of 'blue'"),
    ],
)
def test_a_voice_that_would_be_heard_twice_is_an_error(session, files, message):
    assert message in session(files).errors[0]


def test_zoom_with_a_restart(session):
    found = session(
        {
            "audio1234567890.m4a": MIX,
            "video1234567890.mp4": streams(MIX),
            "Audio Record/audioBlue11234567890.m4a": BLUE,
            "Audio Record/audioOrange21234567890.m4a": ORANGE,
            "Audio Record/audioOrange31234567890.m4a": GAME,
        }
    )
    assert '"Audio Record/audioOrange31234567890.m4a" = 4.0' in found.errors[0]
    found = session({"session.toml": '[offsets]\n"audioOrange31234567890.m4a" = 9'})
    assert found.used("speaker", "offset") == [("Blue", 0), ("Orange", 0), ("Orange", 9), (None, 0)]
    assert found.errors == []


def test_craig(session):
    found = session({"1-blue_0.flac": BLUE, "2-orange_4321.flac": ORANGE, "info.txt": "Recording"})
    assert (found.used("speaker"), found.warnings) == ([("blue",), ("orange",)], [])


def test_a_silent_track_is_one_warning(session):
    found = session({"blue.wav": BLUE, "orange.wav": SILENCE})
    assert (found.used(), found.errors) == (TRACKS, [])
    assert ["orange.wav" in warning and "silent" in warning for warning in found.warnings] == [True]


@pytest.mark.parametrize(("name", "whose", "warnings"), [("blue_screen.mp4", "blue", 0), ("take3.mp4", None, 1)])
def test_a_video_with_another_name_does_not_become_a_third_speaker(session, name, whose, warnings):
    found = session(PAIR | {name: streams(MIX + GAME)})
    assert set(found.used()) == {*TRACKS, (name, "screen", whose)}
    assert len(found.warnings) == warnings


def test_an_offset_in_milliseconds(session):
    assert "in seconds" in session(PAIR | {"session.toml": '[offsets]\n"blue.wav" = 2050'}).warnings[0]
