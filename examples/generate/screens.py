"""A player's first-person screen video."""

from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .play import Play
from .scene import CURIOS, GOLD, GREEN, PLAYER_COLOURS, RED, STEEL, WHITE, faces
from .world import HALF_VIEW, SIDE, axes

WIDTH, HEIGHT = 640, 360
FRAME_RATE = 15
SCALE = 2  # Frames are drawn larger and shrunk, to smooth their edges.
NEAR = 0.05
PANEL = (18, 24, 38, 215)


def write_video(path: Path, play: Play) -> None:
    """Write the screen of the player whom the file is named after."""
    with av.open(path, "w", options={"movflags": "+faststart", "fflags": "+bitexact"}) as container:
        options = {"crf": "29", "preset": "slow", "tune": "animation", "g": str(4 * FRAME_RATE), "threads": "1"}
        stream = container.add_stream("libx264", rate=FRAME_RATE, options=options)
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for index in range(play.duration * FRAME_RATE):
            container.mux(stream.encode(av.VideoFrame.from_image(screen(play, path.stem, index / FRAME_RATE))))
        container.mux(stream.encode(None))


def screen(play: Play, player: str, time: float) -> Image.Image:
    image = Image.new("RGB", (WIDTH * SCALE, HEIGHT * SCALE))
    draw = ImageDraw.Draw(image, "RGBA")
    pose = play.pose(player, time)
    eye, camera = np.array([pose.x, pose.y, pose.z]), np.array(axes(pose)).T
    focal = image.width / 2 / HALF_VIEW[0]
    for points, colour in faces(play, player, time):
        if ahead := _clipped(((points - eye) @ camera).tolist()):
            pixels = [(image.width / 2 + focal * x / z, image.height / 2 - focal * y / z) for x, y, z in ahead]
            draw.polygon(pixels, fill=tuple(map(round, colour)))
    _draw_display(draw, play, player, time)
    return image.reduce(SCALE)


def _clipped(points: list[list[float]]) -> list[list[float]]:
    """The part of a polygon that lies in front of the camera."""
    kept = []
    for a, b in zip(points, [*points[1:], points[0]], strict=True):
        if a[2] >= NEAR:
            kept.append(a)
        if (a[2] >= NEAR) != (b[2] >= NEAR):
            share = (NEAR - a[2]) / (b[2] - a[2])
            kept.append([p + (q - p) * share for p, q in zip(a, b, strict=True)])
    return kept


def _draw_display(draw: ImageDraw.ImageDraw, play: Play, player: str, time: float) -> None:
    """The player's name, the score, the session clock, the describer's card and the word "synthetic"."""
    font = ImageFont.load_default(13 * SCALE)

    def scaled(*values: float) -> list[float]:
        return [value * SCALE for value in values]

    def label(x: int, y: int, width: int, text: str, fill: tuple[int, ...] = PANEL) -> None:
        draw.rounded_rectangle(scaled(x, y, x + width, y + 24), 6 * SCALE, fill)
        draw.text(((x + width / 2) * SCALE, (y + 12) * SCALE), text, WHITE, font, anchor="mm")

    label(10, 10, 72, player.upper(), PLAYER_COLOURS[player])
    label(88, 10, 84, "")
    label(WIDTH - 66, 10, 56, f"{int(time) // 60}:{int(time) % 60:02}")
    label(10, HEIGHT - 34, 156, "SYNTHETIC EXAMPLE")
    draw.ellipse(scaled(WIDTH / 2 - 2, HEIGHT / 2 - 2, WIDTH / 2 + 2, HEIGHT / 2 + 2), WHITE, PANEL)
    for index, trial in enumerate(segment for segment in play.segments if segment.kind == "trial"):
        lamp = STEEL if time < trial.end else GREEN if trial.outcome else RED
        draw.ellipse(scaled(98 + 18 * index, 17, 108 + 18 * index, 27), lamp)
        if trial.target and trial.speaker == player and trial.start <= time < trial.end:
            draw.rounded_rectangle(scaled(WIDTH - 106, HEIGHT - 116, WIDTH - 10, HEIGHT - 10), 6 * SCALE, PANEL)
            draw.text(((WIDTH - 58) * SCALE, (HEIGHT - 102) * SCALE), "DESCRIBE", WHITE, font, anchor="mm")
            for outline in CURIOS[trial.target]:
                corners = [(WIDTH - 58 - 66 * x * SIDE[player], HEIGHT - 20 - 66 * z) for x, z in outline]
                draw.polygon([(x * SCALE, y * SCALE) for x, y in corners], GOLD)
