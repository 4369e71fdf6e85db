"""From each speaker's speech to timed words."""

from collections.abc import Callable, Mapping, Sequence

from corpus_tools.speech import timing
from corpus_tools.speech.activity import Voice
from corpus_tools.speech.engine import Engine
from corpus_tools.speech.spectrum import FRAME
from corpus_tools.speech.timing import Word
from corpus_tools.speech.windows import Window, pack


def recognise_voices(
    engine: Engine, voices: Mapping[str | None, Voice], language: str, advance: Callable[[float], None]
) -> dict[str | None, list[Word]]:
    """Each speaker's words in order. The windows of all speakers share batches."""
    queue = [(speaker, window) for speaker, voice in voices.items() for window in pack(voice)]
    words: dict[str | None, list[Word]] = {speaker: [] for speaker in voices}
    if not queue:
        return words
    aligner, recogniser = engine.aligner(language), engine.recogniser
    done = 0

    def work(windows: Sequence[Window]) -> list[list[Word]]:
        nonlocal done
        sounds = [window.samples() for window in windows]
        results = []
        heard = recogniser.recognise(sounds, language, verbatim=True, timed=aligner is None)
        for window, sound, text in zip(windows, sounds, heard, strict=True):
            pieces = aligner and timing.measured(
                window, text.words, aligner.listen(sound, window.edges), aligner.alphabet
            )
            pieces = pieces or timing.estimated(window, text.words, text.times)
            origin = window.voice.track.origin
            results.append(
                [
                    word
                    for piece, (first, last) in zip(pieces, window.pieces, strict=True)
                    for word in piece or [Word("", origin + first * FRAME, origin + last * FRAME)]
                ]
            )
        done += len(windows)
        advance(done / len(queue))
        return results

    for (speaker, _), found in zip(queue, engine.batcher.run(work, [window for _, window in queue]), strict=True):
        words[speaker] += found
    return words
