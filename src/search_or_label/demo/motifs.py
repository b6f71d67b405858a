"""The demo's concepts: how each is drawn, and how it looks in the collection and on the web."""

from dataclasses import dataclass

import numpy as np

from search_or_label.demo.scenes import Look, Motif, Pen


@dataclass(frozen=True)
class Subject:
    """A concept of the demo: how it is drawn, and where it is seen."""

    motif: Motif
    in_photos: tuple[Look, ...]
    on_the_web: Look


def _sun(pen: Pen) -> None:
    pen.disc(0, 0, 0.65)
    for angle in np.linspace(0, np.pi, 6, endpoint=False):
        pen.line(np.cos(angle), np.sin(angle), -np.cos(angle), -np.sin(angle))


def _fence(pen: Pen) -> None:
    for x in np.linspace(-2, 2, 17):
        pen.line(x, -0.4, x, 0.4)
    pen.line(-2, -0.15, 2, -0.15)


def _bird(pen: Pen) -> None:
    pen.line(-1, 0, -0.5, -0.4, 0, 0.1, 0.5, -0.4, 1, 0)


def _kite(pen: Pen) -> None:
    pen.shape(0, -1, 0.6, -0.3, 0, 1, -0.6, -0.3)


def _balloon(pen: Pen) -> None:
    pen.disc(0, -0.3, 0.7)
    pen.shape(-0.55, 0.1, 0.55, 0.1, 0, 0.8)
    pen.shape(-0.15, 0.8, 0.15, 0.8, 0.15, 1, -0.15, 1)


def _tent(pen: Pen) -> None:
    pen.shape(-1, 0.6, 0, -0.7, 1, 0.6, 0.25, 0.6, 0, 0, -0.25, 0.6)


def _tower(pen: Pen) -> None:
    pen.shape(-0.25, 1, -0.16, -0.6, -0.3, -0.6, 0, -1, 0.3, -0.6, 0.16, -0.6, 0.25, 1)


def _tree(pen: Pen) -> None:
    pen.line(0, 0, 0, 1)
    for x, y in ((-0.3, 0), (0.3, 0), (0, -0.45)):
        pen.disc(x, y, 0.45)


_SUN = Look(0.82, 0.18, 0.15, (255, 215, 60))
_FENCE = Look(0.5, 0.88, 0.26, (245, 240, 230))
_BIRD = Look(0.5, 0.25, 0.025, (120, 140, 170), wander=0.25)
_KITE = Look(0.5, 0.25, 0.022, (170, 170, 205), wander=0.25)
_RED_BALLOON = Look(0.17, 0.22, 0.17, (215, 55, 60))
_ORANGE_TENT = Look(0.2, 0.7, 0.17, (240, 135, 40))

SUBJECTS = {
    # The web shows these just as the collection does, so the search model is as good as labels.
    "sun": Subject(_sun, (_SUN,), _SUN),
    "fence": Subject(_fence, (_FENCE,), _FENCE),
    # Too small and too faint for any model.
    "bird": Subject(_bird, (_BIRD,), _BIRD),
    "kite": Subject(_kite, (_KITE,), _KITE),
    # The web shows one of the two views that the collection has.
    "balloon": Subject(_balloon, (_RED_BALLOON, Look(0.6, 0.2, 0.17, (90, 30, 130))), _RED_BALLOON),
    "tent": Subject(_tent, (_ORANGE_TENT, Look(0.62, 0.7, 0.17, (40, 70, 200))), _ORANGE_TENT),
    # The web shows something else altogether.
    "tower": Subject(
        _tower, (Look(0.4, 0.45, 0.3, (120, 55, 45)),), Look(0.08, 0.6, 0.09, (235, 235, 240))
    ),
    "tree": Subject(
        _tree, (Look(0.87, 0.55, 0.24, (25, 85, 40)),), Look(0.3, 0.75, 0.08, (240, 185, 205))
    ),
}
