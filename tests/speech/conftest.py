import pytest

from corpus_tools.errors import has_extra
from corpus_tools.media.audio import read_audio


@pytest.fixture(scope="session")
def speech():
    if not has_extra("speech"):
        pytest.skip("the speech extra is not installed")


@pytest.fixture(scope="session")
def call(data, speech):
    """call("agent", 1, 5) is that span of one side of a real call."""
    folder = data / "speech" / "harper-valley" / "audio"
    return lambda side, start=0, end=None: read_audio(folder / side / "00d676d7058c49bb.flac", 0, None, start, end)


@pytest.fixture(scope="session")
def engine(speech):
    from corpus_tools.speech.engine import Engine
    from corpus_tools.speech.settings import SpeechSettings

    return Engine(SpeechSettings(model="base", device="cpu"))
