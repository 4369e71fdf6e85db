from tests.recordings import BLUE, ORANGE, hum
from tests.studies import streams

GAME = hum([(0, 4)], pitch=400) / 4


def drafted(session, files):
    assert len(session(files, draft=True).checked.drafted) == 1
    found = session({})
    assert found.errors == []
    assert "Drafted guesses are in use" in found.warnings[0]
    return found


def test_one_obs_file_for_both_players(session):
    found = drafted(session, {"2024-05-01 10-00-00.mkv": streams(BLUE + ORANGE + GAME, BLUE, ORANGE, GAME)})
    expected = [(0, "screen", None), (2, "track", "stream2"), (3, "track", "stream3"), (4, "game", None)]
    assert found.used("stream", "role", "speaker") == expected


def test_an_obs_file_for_each_player(session):
    files = {"blue.mkv": streams(BLUE + GAME, BLUE, GAME), "orange.mkv": streams(ORANGE + GAME, GAME, ORANGE)}
    tracks = [row for row in drafted(session, files).used("role", "speaker", "stream") if row[0] == "track"]
    assert tracks == [("track", "blue", 2), ("track", "orange", 3)]


def test_a_track_in_two_files(session):
    files = {"1-blue_0.flac": BLUE, "2-orange_0.flac": ORANGE, "3-orange_0.flac": GAME}
    assert drafted(session, files).used("speaker", "offset") == [("blue", 0), ("orange", 0), ("orange", 4)]


def test_channels_of_a_file_with_an_awkward_name(session):
    assert drafted(session, {"Zoë's #1 [a].wav": [BLUE, ORANGE]}).used("channel") == [(0,), (1,)]


def test_a_file_is_never_overwritten(session, tmp_path):
    assert session({"blue.wav": BLUE, "session.toml": "not = toml"}, draft=True).checked.drafted == []
    assert (tmp_path / "study/s1/session.toml").read_text() == "not = toml"
