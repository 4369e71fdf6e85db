import av
import numpy as np
import pytest

from corpus_tools.errors import CorpusToolsError
from corpus_tools.media.audio import read_audio, read_blocks
from corpus_tools.media.probe import probe
from tests.recordings import BLUE, ORANGE, RATE, hum, write_audio, write_video


def span(samples):
    """The seconds at which sound starts and stops."""
    return np.flatnonzero(abs(samples) > 0.03)[[0, -1]] / RATE


@pytest.mark.parametrize(
    ("suffix", "rate"), [(".wav", 8000), (".flac", 96000), (".mp3", 44100), (".ogg", 48000), (".m4a", 22050)]
)
def test_any_rate_and_container_keeps_time_also_after_a_seek(tmp_path, suffix, rate):
    path = write_audio(tmp_path / f"a{suffix}", hum([(2.5, 3.0)], rate=rate), rate=rate)
    assert span(read_audio(path, 0, None)) == pytest.approx([2.5, 3.0], abs=0.01)
    part = read_audio(path, 0, None, 2.25, 3.25)
    assert (len(part), part.dtype) == (RATE, np.float32)
    assert span(part) == pytest.approx([0.25, 0.75], abs=0.01)


def test_a_channel_or_the_mean(tmp_path):
    path = write_audio(tmp_path / "a.wav", [BLUE, ORANGE])
    assert read_audio(path, 0, 1) == pytest.approx(ORANGE, abs=1e-4)
    assert read_audio(path, 0, None) == pytest.approx((BLUE + ORANGE) / 2, abs=1e-4)
    with pytest.raises(CorpusToolsError, match="no channel 2"):
        read_audio(path, 0, 2)


def test_a_late_start_and_a_gap_shift_nothing(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        streams = [container.add_stream("pcm_s16le", rate=RATE, layout="mono") for _ in range(2)]
        for index, second in ((0, 0), (1, 2), (1, 5)):
            frame = av.AudioFrame.from_ndarray(np.full((1, RATE), 2**14, np.int16), format="s16", layout="mono")
            frame.sample_rate, frame.pts = RATE, second * RATE
            container.mux(streams[index].encode(frame))
    assert (probe(tmp_path / "a.mkv")[1].start, probe(tmp_path / "a.mkv")[1].duration) == (2, 4)
    assert read_audio(tmp_path / "a.mkv", 1, 0).reshape(-1, RATE).mean(axis=1).tolist() == [0, 0, 0.5, 0, 0, 0.5]


def test_a_long_recording_comes_in_blocks(tmp_path):
    blocks = list(read_blocks(write_audio(tmp_path / "a.flac", hum([(0, 25)], 25)), 0))
    assert [round(block.shape[1] / RATE) for block in blocks] == [10, 10, 5]
    assert sum(block.shape[1] for block in blocks) == 25 * RATE


def test_a_cut_off_file_gives_what_it_has(tmp_path):
    path = write_audio(tmp_path / "a.flac", hum([(0, 4)]))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert 1.5 < len(read_audio(path, 0, None)) / RATE < 3


def test_a_video_without_sound(tmp_path):
    with pytest.raises(CorpusToolsError, match=r"screen\.mp4: Stream 0 is not sound"):
        read_audio(write_video(tmp_path / "screen.mp4"), 0, None)
