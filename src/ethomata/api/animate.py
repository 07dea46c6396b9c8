"""`animate`: simulated tracks as a looping GIF."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from ethomata.errors import InputError, listing
from ethomata.reporting.animation import animation_of
from ethomata.saving import replacing
from ethomata.study.loading import StudySource, load_study


def check_animation(path: str | os.PathLike[str], spatial: bool) -> None:
    if not spatial:
        raise InputError(f"{path}: there are no tracks to animate. A log has no arena; see it with `ethomata report`.")
    if Path(path).suffix.lower() != ".gif":
        raise InputError(f"{path}: an animation is written as a GIF. End the name in .gif.")


def animate(
    tracks: pl.DataFrame,
    path: str | os.PathLike[str],
    *,
    study: StudySource,
    actions: Sequence[str] | None = None,
) -> None:
    """Animate the first recording of what `simulate` gives. A long run is sped up, then cut short.

    Pass all of the model's `actions`, in order, for the colours that its diagram and report have.
    """
    check_animation(path, "x" in tracks.columns)
    missing = [name for name in ("frame", "id", "x", "y", "action") if name not in tracks.columns]
    if missing or tracks.is_empty():
        raise InputError(
            f"{path}: there are no tracks to animate (missing: {listing(missing or ['rows'])}). "
            "Give a table that `simulate` made."
        )
    with replacing(path) as file:
        file.write(animation_of(tracks, load_study(study), actions or ()))
