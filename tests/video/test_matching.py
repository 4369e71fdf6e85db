import cv2
import numpy as np
import pytest

from corpus_tools.errors import CorpusToolsError
from corpus_tools.video.matching import Sample, read_sample, search
from tests.videos import pattern, scene, shade, write_frames, write_picture

SPRITE = pattern(1)


def spans(tmp_path, frames, picture, span=(0, 99), **options):
    """A frame each tenth of a second, unless the frames have times."""
    timed = frames if isinstance(frames[0], tuple) else [(n / 10, frame) for n, frame in enumerate(frames)]
    sample = read_sample(write_picture(tmp_path / "sample.png", picture))
    found = search(write_frames(tmp_path / "video.mp4", timed), 0, span, [sample], 0.9, **options)
    return [(round(start, 3), round(end, 3)) for start, end in found.spans]


def test_edges_are_exact_frames_wherever_the_picture_is(tmp_path):
    frames = [scene(SPRITE, 5 * n - 35, 3 * n) if 7 <= n < 19 else scene() for n in range(25)]
    assert spans(tmp_path, frames, SPRITE, step=0.5) == [(0.7, 1.9)]
    assert spans(tmp_path, frames, SPRITE, (1.05, 1.55), step=0.5) == [(1.05, 1.55)]


def test_a_frame_that_stays_counts_for_as_long(tmp_path):
    frames = [(0, scene()), (0.02, scene()), (0.04, scene(SPRITE)), (6, scene()), (6.02, scene())]
    assert spans(tmp_path, frames, SPRITE, step=0.2) == [(0.04, 6)]


def test_other_patterns_colours_and_sizes_do_not_match(tmp_path):
    larger = cv2.resize(SPRITE, (45, 45), interpolation=cv2.INTER_AREA)
    frames = [scene(one) for one in (pattern(2), SPRITE[..., ::-1], SPRITE // 2, larger, SPRITE, None)]
    assert spans(tmp_path, frames, SPRITE) == [(0.4, 0.5)]
    assert spans(tmp_path, frames, SPRITE, zoom=1.5) == [(0.3, 0.5)]


def test_transparent_parts_are_ignored(tmp_path):
    solid = cv2.circle(np.zeros((32, 32), np.uint8), (16, 16), 15, 255, -1)
    frames = [scene(), scene(np.where(solid[..., None], SPRITE, np.uint8(255))), scene()]
    assert spans(tmp_path, frames, np.dstack([SPRITE * (solid[..., None] > 0), solid])) == [(0.1, 0.2)]


def test_a_plain_screenshot_of_another_size_is_the_whole_frame(tmp_path):
    frames = [scene(), shade(0), shade(0), shade(60), scene()]
    assert spans(tmp_path, frames, np.zeros((480, 800, 3), np.uint8)) == [(0.1, 0.3)]


def test_bad_samples_are_refused(tmp_path):
    (tmp_path / "text.png").write_text("no picture")
    (tmp_path / "empty.png").touch()
    write_picture(tmp_path / "clear.png", np.zeros((20, 20, 4), np.uint8))
    faults = {"text": "not a picture", "empty": "not a picture", "clear": "under 8 pixels", "none": "cannot be read"}
    for name, message in faults.items():
        with pytest.raises(CorpusToolsError, match=message):
            read_sample(tmp_path / f"{name}.png")
    video = write_frames(tmp_path / "video.mp4", [(0, scene())])
    with pytest.raises(CorpusToolsError, match="does not fit in the video's 160 by 96"):
        search(video, 0, (0, 1), [Sample(tmp_path, pattern(1, 200, 200))], 0.9)
