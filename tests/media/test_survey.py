import numpy as np
import pytest

from corpus_tools.media.audio import read_audio
from corpus_tools.media.survey import survey
from tests.recordings import BLUE, ORANGE, RATE, SILENCE, hum, write_audio


def groups(*paths):
    return [found.sounds[0].group for found in survey(paths)]


def test_level_and_share_of_sound(tmp_path):
    tone = np.sin(np.arange(4 * RATE)) * 0.1 * 2**0.5 * (np.arange(4 * RATE) < RATE)
    _, loud, silent = survey([write_audio(tmp_path / "a.wav", [tone, SILENCE])])[0].sounds
    assert (loud.seconds, loud.silent, silent.silent) == (4, False, True)
    assert loud.peak == pytest.approx(-20, abs=0.5)
    assert loud.sounding == pytest.approx(0.25, abs=0.02)


def test_a_copy_is_found_whatever_its_codec_gain_and_start(tmp_path):
    late = np.concatenate([SILENCE[:11_111], BLUE * 0.3])
    files = {"a.wav": BLUE, "b.m4a": late, "c.wav": ORANGE, "d.mp3": ORANGE}
    assert groups(*(write_audio(tmp_path / name, samples) for name, samples in files.items())) == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "pair",
    [
        (BLUE + 0.3 * ORANGE, ORANGE + 0.3 * BLUE),
        (BLUE, BLUE + ORANGE),
        (hum([(0, 4)], pitch=120), hum([(0, 4)], pitch=200)),
        np.random.default_rng(1).normal(0, 0.1, (2, 4 * RATE)),
    ],
    ids=["bleed", "a track and the mix", "one rhythm at two pitches", "two steady noises"],
)
def test_different_sounds_are_not_copies(tmp_path, pair):
    assert groups(write_audio(tmp_path / "a.wav", pair[0]), write_audio(tmp_path / "b.wav", pair[1])) == [0, 1]


@pytest.mark.parametrize(("partner", "separate"), [(0, True), (0.3, True), (0.8, False), (1, False)])
def test_channels_are_separate_when_each_favours_a_speaker(tmp_path, partner, separate):
    path = write_audio(tmp_path / "a.wav", [BLUE + partner * ORANGE, ORANGE + partner * BLUE])
    assert survey([path])[0].sounds[0].separate is separate


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mkv"])
def test_a_cut_off_file_says_so(tmp_path, name):
    path = write_audio(tmp_path / name, hum([(0, 20)], seconds=20))
    assert survey([path])[0].damage is None
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    (found,) = survey([path])
    assert "cut off" in found.damage
    assert 5 < found.sounds[0].seconds < 12


def test_one_unreadable_file_does_not_hide_the_others(tmp_path):
    (tmp_path / "empty.wav").touch()
    empty, short = survey([tmp_path / "empty.wav", write_audio(tmp_path / "a.wav", BLUE[5000:5100])])
    assert "empty" in empty.fault[0]
    assert short.fault is None


def test_real_speech(data, tmp_path):
    folder = data / "speech" / "harper-valley" / "audio"
    agent, caller = (folder / side / "00d676d7058c49bb.flac" for side in ("agent", "caller"))
    copy = write_audio(tmp_path / "copy.ogg", read_audio(agent, 0, None, start=1.234) / 2)
    assert groups(agent, caller, copy) == [0, 1, 0]
