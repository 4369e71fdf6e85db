"""What counts as a word, for every measure."""

import re

# ((laughs)), [REDACTED - major], [noise], <unk>, and the pauses (.) and (0.7). Other square brackets mark overlap.
_NOT_SPEECH = re.compile(
    r"\(\(.*?\)\)|<[^<>\s]+>|\([\d.\-]*\)|\[(?:redacted|noise|laugh|unintelligible|inaudible|music|cough)[^\]]*\]",
    re.IGNORECASE,
)
_ALTERNATIVES = re.compile(r"\(([^()/]*)/[^()]*\)")
_LENGTHENING = re.compile(r"(?<=[^\W\d_]):+(?=[^\W\d_])")  # whi:le
_WORD = re.compile(r"[^\W_]+(?:(?:['\-]|(?<=\d)[.,:](?=\d))[^\W_]+)*")


def spoken(text: str) -> str:
    """The text without marks for things that are not speech. Of two possible hearings the first is kept.

    >>> spoken("((laughs)) The (red/bread) o::ne?")
    'The red one?'
    """
    text = _ALTERNATIVES.sub(r"\1", _NOT_SPEECH.sub(" ", text))
    text = _LENGTHENING.sub("", text)
    return " ".join(re.sub(r"[()\[\]]", "", text).replace("’", "'").split())


def words(text: str) -> list[str]:
    """The spoken words, in lower case. Fillers and cut-off words count; punctuation and marks do not.

    >>> words("Um, it's the le-- left one ... ((laughs))")
    ['um', "it's", 'the', 'le', 'left', 'one']
    """
    return _WORD.findall(spoken(text).lower())
