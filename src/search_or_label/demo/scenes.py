"""Drawing synthetic landscapes with things in them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

WIDTH, HEIGHT = 192, 144

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Look:
    """Where a thing stands, as shares of the picture, and how it appears."""

    x: float
    y: float
    size: float
    colour: Colour
    wander: float = 0.04
    """How far it strays from its place between pictures."""


class Pen:
    """Draws in a thing's own coordinates, which run from -1 to 1."""

    def __init__(self, picture: Image.Image, look: Look, rng: np.random.Generator) -> None:
        self._draw = ImageDraw.Draw(picture)
        place = np.clip(rng.normal([look.x, look.y], look.wander), 0.05, 0.95)
        self._centre = place * picture.size
        self._radius = look.size * picture.height * rng.uniform(0.75, 1.2)
        self._colour = _varied(look.colour, rng, 20)

    def shape(self, *points: float) -> None:
        self._draw.polygon(self._placed(points), fill=self._colour)

    def line(self, *points: float) -> None:
        self._draw.line(self._placed(points), self._colour, max(1, round(self._radius / 12)))

    def disc(self, x: float, y: float, radius: float) -> None:
        corners = self._placed((x - radius, y - radius, x + radius, y + radius))
        self._draw.ellipse(corners, fill=self._colour)

    def _placed(self, points: tuple[float, ...]) -> list[float]:
        return (np.reshape(points, (-1, 2)) * self._radius + self._centre).ravel().tolist()


Motif = Callable[[Pen], None]


def draw_scene(things: Iterable[tuple[Motif, Look]], rng: np.random.Generator) -> Image.Image:
    """Draw a sky, hills and a few boulders, and then the things."""
    sky, haze = _varied((110, 160, 220), rng, 22), _varied((215, 225, 235), rng, 14)
    column = np.linspace(sky, haze, HEIGHT).astype(np.uint8)
    picture = Image.fromarray(np.repeat(column[:, None], WIDTH, axis=1))
    across = np.linspace(0, WIDTH, 25)
    for level, green in ((0.55, (120, 150, 125)), (0.7, (105, 150, 80))):
        waves = np.sin(across / rng.uniform(20, 60) + rng.uniform(0, 7))
        ridge = HEIGHT * (rng.normal(level, 0.04) + 0.04 * waves)
        outline = [*zip(across, ridge, strict=True), (WIDTH, HEIGHT), (0, HEIGHT)]
        ImageDraw.Draw(picture).polygon(outline, fill=_varied(green, rng, 14))
    for _ in range(rng.integers(1, 5)):
        Pen(picture, Look(rng.random(), 0.85, 0.04, (130, 125, 115), 0.07), rng).disc(0, 0, 1)
    for motif, look in things:
        motif(Pen(picture, look, rng))
    return picture


def _varied(colour: Colour, rng: np.random.Generator, spread: float) -> Colour:
    red, green, blue = np.clip(rng.normal(colour, spread), 0, 255).astype(int).tolist()
    return red, green, blue
