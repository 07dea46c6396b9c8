"""Put bouts on to the frames of a recording."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ethomata.errors import InputError, listing
from ethomata.recordings.bouts import Bouts
from ethomata.recordings.recording import Recording
from ethomata.study.schema import Study


def labelled(recording: Recording, labels: Sequence[Bouts], study: Study) -> Recording:
    table = recording.table
    if labels:
        bouts = pl.concat([_in_frames(_with_agents(one, recording), one, recording) for one in labels])
        table = table.with_columns(action=_actions(recording, bouts))
    if study.unlabelled is not None and table["action"].count():
        table = table.with_columns(pl.col("action").fill_null(study.unlabelled))
    return replace(recording, table=table)


def _with_agents(bouts: Bouts, recording: Recording) -> pl.DataFrame:
    agents = recording.table["id"].unique().sort().to_list()
    table = bouts.table.with_columns(pl.col("id").fill_null(agents[0])) if len(agents) == 1 else bouts.table
    for row, name in table.filter(~pl.col("id").is_in(agents).fill_null(False)).select("row", "id").rows():
        cause = "the bout has no id, but there are several agents" if name is None else f'no agent "{name}"'
        raise InputError(
            f"{bouts.place}, row {row}: {cause} in {recording.source} (it has {listing(agents)}). "
            "Check the id column."
        )
    return table.with_columns(pl.col("id").cast(recording.table["id"].dtype), place=pl.lit(bouts.place))


def _in_frames(table: pl.DataFrame, bouts: Bouts, recording: Recording) -> pl.DataFrame:
    for row in table.filter(pl.col("end") < pl.col("start"))["row"]:
        raise InputError(f"{bouts.place}, row {row}: the bout ends before it starts. Correct it.")
    if bouts.unit == "seconds":
        if recording.fps is None:
            raise InputError(f"{bouts.place}: these labels are in seconds. Give fps in the study.")
        table = table.with_columns((pl.col("start", "end") * recording.fps).round().cast(pl.Int64))
    return table.select("place", "row", "id", "action", "start", "end")


def _actions(recording: Recording, bouts: pl.DataFrame) -> pl.Series:
    table = recording.table
    frames, ids = table["frame"].to_numpy(), table["id"].to_physical().to_numpy()
    edges = np.searchsorted(ids, np.arange(int(ids[-1]) + 2))
    owner = np.full(len(table), len(bouts))
    names = bouts["action"].to_list()
    for at, (place, row, agent, action, start, end) in enumerate(
        bouts.with_columns(pl.col("id").to_physical()).rows()
    ):
        first, last = edges[agent] + np.searchsorted(
            frames[edges[agent] : edges[agent + 1]], [start, end + 1]
        )
        if first == last and not frames[edges[agent]] <= start <= frames[edges[agent + 1] - 1]:
            raise InputError(
                f"{place}, row {row}: {recording.source} has no frames {start} to {end}. Correct the bout."
            )
        for other in np.unique(owner[first:last]):
            if other < len(bouts) and names[other] != action:
                raise InputError(
                    f'{place}, row {row}: "{action}" overlaps "{names[other]}" of row {bouts["row"][int(other)]}. '
                    "An agent does one action at a time: shorten one."
                )
        owner[first:last] = at
    return pl.Series([*names, None], dtype=pl.String).gather(owner)
