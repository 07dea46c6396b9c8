"""Put a draft's rows in order, one for each agent and frame, with the objects apart."""

from dataclasses import replace

import numpy as np
import polars as pl

from ethomata.errors import InputError, suggestion
from ethomata.recordings.cells import categories
from ethomata.recordings.drafts import ONLY_AGENT, Draft
from ethomata.recordings.names import plain
from ethomata.recordings.recording import TIME
from ethomata.recordings.timing import frames_at
from ethomata.study.schema import Study

OBJECT_COLUMNS = pl.Schema(
    {"kind": pl.String, "id": pl.String, "frame": pl.Int64, "x": pl.Float64, "y": pl.Float64}
)


def with_ids(draft: Draft) -> Draft:
    table = draft.table
    if "id" in table.columns and table["id"].null_count() < len(table):
        return draft
    return replace(draft, table=table.with_columns(id=pl.lit(ONLY_AGENT, pl.Enum([ONLY_AGENT]))))


def apart_from_objects(draft: Draft, study: Study) -> tuple[Draft, pl.DataFrame]:
    """The draft with its agents alone, and the objects."""
    table = draft.table
    if "kind" not in table.columns:
        return draft, pl.DataFrame(schema=OBJECT_COLUMNS)
    declared = {plain(kind): kind for kind in ("agent", *study.objects)}
    given = table["kind"].unique().drop_nulls().sort().to_list()
    for kind in (kind for kind in given if plain(kind) not in declared):
        if study.objects or study.places or study.arena.drawn:
            raise InputError(
                f'{draft.at(table.filter(pl.col("kind") == kind))}: the study has no kind "{kind}". '
                f"{suggestion(kind, declared.values())} To declare it, add [objects.{kind}] to the study."
            )
        draft = draft.note(f'no one perceives the kind "{kind}" until a study has [objects.{kind}]')
    spelt = {kind: declared.get(plain(kind), kind) for kind in given}
    is_object = table["kind"].is_in([kind for kind in given if spelt[kind] != "agent"]).fill_null(False)
    if is_object.all():
        raise InputError(
            f'{draft.place}: no row is of the kind "agent". Write that kind for those that move.'
        )
    objects = table.filter(is_object & pl.col("x").is_finite() & pl.col("y").is_finite())
    objects = objects.with_columns(pl.col("kind").cast(pl.String).replace(spelt))
    agents = table.filter(~is_object).drop("kind")
    return with_ids(replace(draft, table=agents)), objects


def objects_by_frame(objects: pl.DataFrame, draft: Draft) -> pl.DataFrame:
    """The objects in the form that a recording holds. The draft has its frames already."""
    if "frame" not in objects.columns:
        objects = objects.with_columns(frame=frames_at(objects[TIME], draft.fps or 1.0, draft.start_time))
    if objects.is_empty():
        return pl.DataFrame(schema=OBJECT_COLUMNS)
    objects = objects.sort("frame", "kind", "id", "x", "y")
    if categories(objects["id"]) != [ONLY_AGENT] and not draft.uneven:
        named = objects.drop_nulls("id")
        _refuse_repeats(draft, named.filter(pl.struct("kind", "id", "frame").is_duplicated()), "object")
    return objects.with_columns(pl.col("id").cast(pl.String).fill_null("")).select(OBJECT_COLUMNS.names())


def in_order(draft: Draft) -> Draft:
    """Sorted by id and frame, with an Enum of just the ids that occur."""
    table = draft.table
    if table["id"].has_nulls():
        place = draft.at(table.filter(pl.col("id").is_null()))
        raise InputError(f"{place}: the id is empty, but other rows have one. Fill it in, or delete the row.")
    codes = table["id"].to_physical().to_numpy()
    rows = table.drop("row", "id", strict=False)
    order = None
    if (codes[1:] < codes[:-1]).any():
        # Most files run frame by frame, so a stable sort on the small codes is all that they need.
        order = np.argsort(codes, kind="stable")
        codes, rows = codes[order], rows[order]
    same = codes[1:] == codes[:-1]
    frames = rows["frame"].to_numpy()
    if (same & (frames[1:] <= frames[:-1])).any():
        rows = table.sort("id", "frame", maintain_order=True)
        frames = rows["frame"].to_numpy()
        repeats = np.flatnonzero(same & (frames[1:] == frames[:-1]))
        if len(repeats):
            _refuse_repeats(draft, rows.slice(int(repeats[0]), 2), "agent")
    starts = np.flatnonzero(np.r_[True, ~same])
    ids = pl.Series(
        codes,
    ).cat.to(table["id"].dtype)
    if len(starts) < len(known := categories(ids)):
        names = pl.Series([known[code] for code in codes[starts]])
        runs = np.repeat(np.arange(len(starts), dtype=np.uint32), np.diff(starts, append=len(codes)))
        ids = names.cast(pl.Enum(names)).gather(runs)
    return replace(draft, table=rows.drop("row", strict=False).with_columns(id=ids))


def _refuse_repeats(draft: Draft, rows: pl.DataFrame, thing: str) -> None:
    if rows.is_empty():
        return
    first = f" (the first is row {rows['row'][0]})" if "row" in rows.columns else ""
    when = f"time {rows[TIME][0]:.15g}" if draft.uneven else f"frame {rows['frame'][0]}"
    remedy = (
        "Delete one, or tell them apart with an id or recording column."
        if rows["id"][0] == ONLY_AGENT
        else "Delete one, or correct its id or frame."
    )
    raise InputError(
        f'{draft.at(rows[1:])}: a second row for {thing} "{rows["id"][0]}" at {when}{first}. {remedy}'
    )
