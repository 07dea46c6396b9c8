"""Choose the moments of a run to draw, and join their pictures into a GIF of bounded size."""

import io
import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from PIL import Image

from ethomata.exporting.colours import action_colours
from ethomata.pages.geometry import world_of
from ethomata.progress import say, steps
from ethomata.reporting.painting import Painter
from ethomata.study.schema import Study

MOST_PICTURES, MOST_BYTES, MOST_AGENTS = 240, 3_000_000, 500
_MILLISECONDS, _LAST_PAUSE = 50, 1200
# The share of the arena that a quick agent may cross between pictures.
_SMOOTH_STEP = 0.018
# The pictures that a trail spans: few in a crowd, and many for an agent alone.
_SHORTEST_TRAIL, _LONGEST_TRAIL = 16, 72


def animation_of(tracks: pl.DataFrame, study: Study, actions: Sequence[str]) -> bytes:
    """`tracks` is tidy, with `action`. Only its first recording is drawn."""
    agents, objects = _first_run(tracks)
    colours = action_colours([*actions, *agents["action"].drop_nulls().unique().sort()])
    frames = agents["frame"].unique().sort().to_numpy()
    stride = _stride(agents, study, len(frames))
    shown = frames[: stride * MOST_PICTURES]
    agents = agents.filter(pl.col("frame") <= shown[-1]).with_columns(
        colour=pl.col("action").replace_strict(colours, default="#999999")
    )
    painter = Painter(world_of(study, agents.select("x", "y").to_numpy()), colours)
    trail = stride * max(_LONGEST_TRAIL // agents["id"].n_unique(), _SHORTEST_TRAIL)
    pictures = []
    for at in steps(range(0, len(shown), stride), "Drawing"):
        frame, since = shown[at], shown[max(at - trail, 0)]
        caption = f"{frame / study.fps:.1f} s" if study.fps else f"frame {frame}"
        scene = _between(agents, since, frame), _between(objects, frame, frame)
        pictures.append(painter.picture(*scene, caption))
    while len(gif := _encoded(pictures)) > MOST_BYTES:
        pictures = pictures[: max(int(0.95 * len(pictures) * MOST_BYTES / len(gif)), 1)]
    if len(pictures) * stride < len(frames):
        say(f"The animation shows the first {len(pictures) * stride:,} of {len(frames):,} frames.")
    return gif


def _first_run(tracks: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Its agents and its objects, each sorted by frame."""
    if "recording" in tracks.columns:
        tracks = tracks.filter(recording=tracks["recording"][0])
    usual = {"kind": "agent", "heading": math.nan, "carrying": 0}
    tracks = tracks.with_columns(
        pl.col(name).fill_null(value) if name in tracks.columns else pl.lit(value).alias(name)
        for name, value in usual.items()
    )
    tracks = tracks.filter(pl.col("x").is_finite(), pl.col("y").is_finite()).sort("frame", "id")
    agents = tracks.filter(kind="agent")
    if len(ids := agents["id"].unique(maintain_order=True)) > MOST_AGENTS:
        say(f"The animation shows {MOST_AGENTS} of {len(ids):,} agents.")
        agents = agents.filter(pl.col("id").is_in(ids.head(MOST_AGENTS).implode()))
    return agents, tracks.filter(pl.col("kind") != "agent")


def _stride(agents: pl.DataFrame, study: Study, frames: int) -> int:
    """Frames to a picture: enough to show the whole run, unless movement would then look jerky."""
    left, low, right, high = world_of(study, agents.select("x", "y").to_numpy())["box"]
    step = (pl.col("x").diff() ** 2 + pl.col("y").diff() ** 2).sqrt().over("id")
    quick = agents.select(step.quantile(0.9)).item()
    smooth = round(_SMOOTH_STEP * max(right - left, high - low) / quick) if quick else frames
    return max(min(math.ceil(frames / MOST_PICTURES), smooth), 1)


def _between(table: pl.DataFrame, first: int, last: int) -> pl.DataFrame:
    start, stop = np.searchsorted(table["frame"].to_numpy(), [first, last + 1]).tolist()
    return table[start:stop]


def _encoded(pictures: list[Image.Image]) -> bytes:
    gif, durations = io.BytesIO(), [_MILLISECONDS] * (len(pictures) - 1) + [_LAST_PAUSE]
    pictures[0].save(gif, "GIF", save_all=True, append_images=pictures[1:], duration=durations, loop=0)
    return gif.getvalue()
