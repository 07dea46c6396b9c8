"""Paint one moment of a run, with a legend beneath it."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from PIL import Image, ImageColor, ImageDraw, ImageFont

from ethomata.arrays import Floats

# Pillow draws no smooth edges, so all is painted at twice the size, which these lengths are in, and shrunk.
_WIDTH, _MARGIN, _LINE, _TEXT = 960, 28, 44, 25
_PAPER, _FLOOR, _WALL, _OBSTACLE, _INK = "#ffffff", "#f4f4f0", "#8a939b", "#dcdfe2", "#2a3138"
_TRAIL_PIECES, _LONGEST_NAME = 12, 36
# An agent is a drop that points along its heading: the angle and the distance of each corner.
_DROP = np.array([(0.0, 1.9), *((angle, 1.0) for angle in np.linspace(1, 2 * np.pi - 1, 13))]).T

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


class Painter:
    """`world` comes from `world_of`. What never moves is painted once."""

    def __init__(self, world: Mapping[str, Any], colours: Mapping[str, str]) -> None:
        self._world, self._font = world, _font()
        low, high = np.reshape(world["box"], (2, 2))
        scale = (_WIDTH - 2 * _MARGIN) / (high - low).max()
        self._bottom = 2 * round(scale * (high - low)[1] / 2) + 2 * _MARGIN
        self._scale = np.array([scale, -scale if world["yUp"] else scale])
        self._shift = np.array([_WIDTH, self._bottom]) / 2 - self._scale * (low + high) / 2
        self._size = max(world["radius"] * scale, 10)
        self._ground = self._with_legend(colours)
        self._paint_world(ImageDraw.Draw(self._ground))
        self._palette = _palette([_INK, *colours.values()])

    def picture(self, agents: pl.DataFrame, objects: pl.DataFrame, caption: str) -> Image.Image:
        """`agents` has the rows of their trails, in order of time, with a `colour` for each."""
        image = self._ground.copy()
        pen, kinds = ImageDraw.Draw(image), self._world["kinds"]
        for point, kind in zip(self._placed(objects), objects["kind"], strict=True):
            _paint_object(pen, point, kinds.index(kind) if kind in kinds else 0)
        for path in agents.partition_by("id"):
            self._paint_trail(pen, path)
        now = agents.filter(pl.col("frame") == pl.col("frame").max())
        looks = now.select("heading", "colour", "carrying").iter_rows()
        for point, (heading, colour, carrying) in zip(self._placed(now), looks, strict=True):
            angles, reach = (heading + _DROP[0], _DROP[1]) if np.isfinite(heading) else (_DROP[0] * 2, 1.0)
            around = np.column_stack([np.cos(angles) * reach, np.sin(angles) * reach])
            corners = point + self._size * around * np.sign(self._scale)
            pen.polygon(corners.ravel().tolist(), colour, _PAPER)
            if carrying:
                _paint_object(pen, corners[0], 0)
        pen.text((_WIDTH - _MARGIN, self._bottom + _LINE / 4), caption, _WALL, self._font, "rm")
        return image.reduce(2).quantize(palette=self._palette, dither=Image.Dither.NONE)

    def _on_screen(self, points: Any) -> Floats:
        return np.asarray(points) * self._scale + self._shift

    def _placed(self, table: pl.DataFrame) -> Floats:
        return self._on_screen(np.column_stack([table["x"].to_numpy(), table["y"].to_numpy()]))

    def _paint_trail(self, pen: ImageDraw.ImageDraw, path: pl.DataFrame) -> None:
        points, colours = self._placed(path), path["colour"].to_list()
        cuts = np.unique(np.linspace(0, len(points) - 1, _TRAIL_PIECES + 1).astype(int)).tolist()
        for start, end in pairwise(cuts):
            colour = _blended(colours[start], 0.7 * end / len(points))
            pen.line(points[start : end + 1].ravel().tolist(), colour, 4)

    def _paint_world(self, pen: ImageDraw.ImageDraw) -> None:
        shapes = [(self._world["outline"], _FLOOR), *((each, _OBSTACLE) for each in self._world["obstacles"])]
        for corners, fill in shapes:
            if corners:
                pen.polygon(self._on_screen(corners).ravel().tolist(), fill, _WALL, 3)
        for place in self._world["places"]:
            (x, y), radius = self._on_screen(place["at"]), max(place["radius"] * self._scale[0], 8)
            name = _shortened(place["name"])
            half = self._font.getlength(name) / 2
            below = y + radius + _LINE < self._bottom
            at = np.clip(x, half, _WIDTH - half), y + (radius + _LINE / 2) * (1 if below else -1)
            pen.circle((x, y), radius, outline=_WALL, width=2)
            pen.text(at, name, _WALL, self._font, "mm")

    def _with_legend(self, colours: Mapping[str, str]) -> Image.Image:
        """A blank picture with room for the arena. The legend's first line leaves room for the time."""
        entries, x, line = [], float(_MARGIN), 0
        looks: list[tuple[str, str | int]] = [*colours.items()]
        looks += [(name, kind) for kind, name in enumerate(self._world["kinds"])]
        for name, look in looks:
            width = self._font.getlength(_shortened(name)) + 2.2 * _TEXT
            if x > _MARGIN and x + width > _WIDTH - (6.5 * _TEXT if line == 0 else 0):
                x, line = _MARGIN, line + 1
            entries.append((_shortened(name), look, x, self._bottom + (line + 0.25) * _LINE))
            x += width
        image = Image.new("RGB", (_WIDTH, self._bottom + (line + 1) * _LINE), _PAPER)
        pen = ImageDraw.Draw(image)
        for name, look, x, y in entries:
            if isinstance(look, str):
                pen.circle((x + 10, y), 10, look)
            else:
                _paint_object(pen, np.array([x + 10, y]), look)
            pen.text((x + 30, y), name, _INK, self._font, "lm")
        return image


def _font() -> Font:
    """Pillow's own font lacks accented letters, so it comes last."""
    for name in ("DejaVuSans.ttf", "Arial.ttf"):
        with suppress(OSError):
            return ImageFont.truetype(name, _TEXT)
    return ImageFont.load_default(_TEXT)


def _shortened(name: str) -> str:
    name, half = " ".join(name.split()), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}...{name[-half:]}"


def _paint_object(pen: ImageDraw.ImageDraw, point: Floats, kind: int) -> None:
    sides = (4, 3)[kind] if kind < 2 else kind + 3
    pen.regular_polygon((*point.tolist(), 9), sides, 45 * (sides == 4), _INK)


def _blended(colour: str, weight: float) -> tuple[int, ...]:
    pairs = zip(ImageColor.getrgb(colour), ImageColor.getrgb(_FLOOR), strict=True)
    return tuple(round(weight * own + (1 - weight) * floor) for own, floor in pairs)


def _palette(colours: list[str]) -> Image.Image:
    """Each colour fading into the floor. One palette for all pictures lets the GIF hold only what changes."""
    fixed = [ImageColor.getrgb(colour) for colour in (_PAPER, _FLOOR, _WALL, _OBSTACLE)]
    shades = min(max(250 // len(colours), 1), 10)
    fading = [_blended(colour, shade / shades) for shade in range(shades, 0, -1) for colour in colours]
    image = Image.new("P", (1, 1))
    image.putpalette([part for colour in [*fixed, *fading][:255] for part in colour])
    return image
