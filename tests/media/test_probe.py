import av
import numpy as np
import pytest

from corpus_tools.errors import CorpusToolsError
from corpus_tools.media.probe import probe
from tests.recordings import BLUE, ORANGE, write_audio, write_video


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".ogg", ".m4a", ".mkv", ".aac"])
def test_common_containers_give_their_length_and_channels(tmp_path, suffix):
    (stream,) = probe(write_audio(tmp_path / f"a{suffix}", [BLUE, ORANGE]))
    assert (stream.index, stream.kind, stream.channels, stream.start) == (0, "audio", 2, 0)
    assert stream.duration == pytest.approx(4, abs=0.15)


def test_streams_keep_the_containers_numbers(tmp_path):
    streams = probe(write_video(tmp_path / "obs.mkv", BLUE, [BLUE, ORANGE]))
    assert [(s.index, s.kind, s.channels, s.codec) for s in streams] == [
        (0, "video", None, "h264"),
        (1, "audio", 1, "flac"),
        (2, "audio", 2, "flac"),
    ]


def test_cover_art_is_no_video(tmp_path):
    with av.open(str(tmp_path / "song.flac"), "w") as container:
        audio = container.add_stream("flac", rate=16000, layout="mono")
        cover = container.add_stream("png", width=8, height=8, pix_fmt="rgb24")
        cover.disposition = av.stream.Disposition.attached_pic
        sound = av.AudioFrame.from_ndarray(BLUE[None], format="fltp", layout="mono")
        sound.sample_rate, sound.pts = 16000, 0
        picture = av.VideoFrame.from_ndarray(np.zeros((8, 8, 3), np.uint8), format="rgb24")
        for stream, frame in ((cover, picture), (cover, None), (audio, sound), (audio, None)):
            container.mux(stream.encode(frame))
    with av.open(str(tmp_path / "song.flac")) as container:
        assert len(container.streams.video) == 1
    assert [stream.kind for stream in probe(tmp_path / "song.flac")] == ["audio"]


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "is empty"), (b"not sound" * 99, "not a recording"), (None, "cannot be read")]
)
def test_an_unreadable_file_is_named(tmp_path, content, message):
    if content is not None:
        (tmp_path / "blue.wav").write_bytes(content)
    with pytest.raises(CorpusToolsError, match=rf"blue\.wav: .*{message}"):
        probe(tmp_path / "blue.wav")
