"""Drawing people's words on pictures."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from corpus_tools.errors import CorpusToolsError

Colour = tuple[int, int, int]
_WEIGHT = 400
_FONT_HEADERS = (b"\x00\x01\x00\x00", b"OTTO", b"true", b"ttcf")


@dataclass(frozen=True)
class Pen:
    face: cv2.FontFace
    size: int

    @property
    def line_height(self) -> int:
        return round(self.size * 1.35)

    def width(self, text: str) -> int:
        return cv2.getTextSize((0, 0), _plain(text), (0, 0), self.face, self.size, _WEIGHT)[2]

    def draw(self, picture: np.ndarray, text: str, left: int, top: int, colour: Colour) -> None:
        cv2.putText(picture, _plain(text), (left, top + self.size), colour, self.face, self.size, _WEIGHT)

    def wrap(self, text: str, width: int) -> list[str]:
        """Lines that fit. They break at spaces, and anywhere in a word that is longer than a line."""
        lines = [""]
        for word in re.findall(r"\S+ ?", _plain(text)):
            for piece in [word] if self.width(word) <= width else word:
                if lines[-1] and self.width((lines[-1] + piece).rstrip()) > width:
                    lines.append("")
                lines[-1] += piece
        return [line.strip() for line in lines]

    def lacks(self, texts: Iterable[str]) -> list[str]:
        """The characters that the font does not have. OpenCV draws a question mark for each."""

        def drawn(character: str) -> bytes:
            canvas = np.zeros((2 * self.size, 2 * self.size, 3), np.uint8)
            self.draw(canvas, character, 2, 0, (255, 255, 255))
            return canvas.tobytes()

        missing = drawn("?"), drawn("\U0010fffd")
        return sorted(one for one in set(_plain(" ".join(texts))) - {"?", " "} if drawn(one) in missing)


def load_font(path: Path | None) -> cv2.FontFace:
    """The user's font file, or else the font that OpenCV carries."""
    face = cv2.FontFace("sans")
    if path is not None and not (
        path.is_file() and path.read_bytes().startswith(_FONT_HEADERS) and face.set(str(path))
    ):
        raise CorpusToolsError("This is not a font that can be read.", "Give a .ttf or .otf file.", path)
    return face


def _plain(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", unicodedata.normalize("NFC", text))
