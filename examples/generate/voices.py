"""Voices a session. Piper is under the GPL, so it runs as an outside program and is never imported."""

import subprocess
import tempfile
from pathlib import Path

import av
import numpy as np

from .play import Play

VOICES = {"blue": "en_US-john-medium", "orange": "en_US-ljspeech-medium"}
RATE = 24_000


def speak(lines: list[tuple[str, str]], piper: str, voices: Path) -> list[np.ndarray]:
    """A clip for each speaker and text, without the silence around it. With Piper's noise off, runs agree."""
    clips: dict[tuple[str, str], np.ndarray] = {}
    for speaker, voice in VOICES.items():
        texts = [text for who, text in lines if who == speaker]
        with tempfile.TemporaryDirectory() as folder:
            command = [piper, "--model", str(voices / f"{voice}.onnx"), "--output-dir", folder]
            command += ["--noise-scale", "0", "--noise-w-scale", "0", "--output-dir-naming", "timestamp"]
            subprocess.run(command, input="\n".join(texts), text=True, check=True)
            paths = sorted(Path(folder).glob("*.wav"), key=lambda path: int(path.stem))
            clips |= {(speaker, text): _trimmed(path) for text, path in zip(texts, paths, strict=True)}
    return [clips[line] for line in lines]


def write_track(path: Path, play: Play, clips: list[np.ndarray], offset: float) -> None:
    """Write the track of the speaker whom the file is named after, from `offset` on the session clock."""
    samples = np.zeros(round((play.duration - offset) * RATE), np.float32)
    for utterance, clip in zip(play.utterances, clips, strict=True):
        if utterance.speaker == path.stem:
            first = round((utterance.start - offset) * RATE)
            samples[first : first + len(clip)] = 0.7 * clip
    with av.open(path, "w", options={"fflags": "+bitexact"}) as container:
        stream = container.add_stream("libopus", rate=RATE, layout="mono")
        stream.bit_rate = 24_000
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])


def _trimmed(path: Path) -> np.ndarray:
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(path) as container:
        frames = [out for frame in [*container.decode(audio=0), None] for out in resampler.resample(frame)]
    samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    loud = np.flatnonzero(np.abs(samples) > 0.01)
    return samples[loud[0] : loud[-1] + 1]
