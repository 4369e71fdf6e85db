"""Small synthetic recordings for tests, written with PyAV. The sounds are hums, not speech."""

import av
import numpy as np

RATE = 16_000
_CODECS = {".wav": "pcm_s16le", ".flac": "flac", ".mkv": "flac", ".mp3": "libmp3lame", ".ogg": "libopus"}


def hum(spans, seconds=4.0, pitch=150.0, rate=RATE):
    """Mono samples that swell and fade like syllables in each (start, end) span, and are silent elsewhere."""
    time = np.arange(round(seconds * rate)) / rate
    sounding = sum(((time >= start) & (time < end) for start, end in spans), np.zeros(len(time)))
    tone = sum(np.sin(2 * np.pi * pitch * harmonic * time) / harmonic for harmonic in (1, 2, 3))
    return (0.2 * tone * sounding * (0.6 + 0.4 * np.sin(2 * np.pi * 4 * time))).astype(np.float32)


BLUE = hum([(0.2, 1.2), (2.6, 3.0)], pitch=120)
ORANGE = hum([(1.4, 2.2), (3.2, 3.9)], pitch=210)
SILENCE = hum([])


def write_audio(path, *streams, rate=RATE):
    """Each stream is mono samples, or a list of channels. The codec follows the file's extension."""
    return _write(path, streams, rate, None)


def write_video(path, *streams, seconds=4.0, fps=5, rate=RATE):
    """A 64 by 48 picture that brightens frame by frame, as stream 0, followed by any audio streams."""
    return _write(path, streams, rate, (seconds, fps))


def _write(path, streams, rate, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        frames = []
        if picture:
            seconds, fps = picture
            video = container.add_stream("libx264", rate=fps, width=64, height=48, pix_fmt="yuv420p")
            shades = np.linspace(0, 255, round(seconds * fps))
            images = [np.full((48, 64, 3), shade, np.uint8) for shade in shades]
            frames.append((video, [av.VideoFrame.from_ndarray(image, format="rgb24") for image in images]))
        for samples in streams:
            channels = np.atleast_2d(np.asarray(samples, np.float32))
            layout = {1: "mono", 2: "stereo", 3: "3.0", 4: "quad"}[len(channels)]
            audio = container.add_stream(_CODECS.get(path.suffix.lower(), "aac"), rate=rate, layout=layout)
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(channels), format="fltp", layout=layout)
            frame.sample_rate, frame.pts = rate, 0
            frames.append((audio, [frame]))
        for stream, contents in frames:
            for frame in [*contents, None]:
                container.mux(stream.encode(frame))
    return path
