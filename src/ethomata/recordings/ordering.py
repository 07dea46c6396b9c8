"""Put a draft's rows in order, one for each agent and frame, with the objects apart."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl

from ethomata.arrays import Ints
from ethomata.errors import InputError, suggestion
from ethomata.recordings.cells import categories, named
from ethomata.recordings.drafts import ONLY_AGENT, Draft
from ethomata.recordings.names import plain
from ethomata.recordings.recording import TIME
from ethomata.recordings.timing import frames_at
from ethomata.study.schema import Study

_BLOCK = 2**17
OBJECT_COLUMNS = pl.Schema({"kind": pl.String, "id": pl.String, "frame": pl.Int64, "x": pl.Float64, "y": pl.Float64})


def with_ids(draft: Draft) -> Draft:
    table = draft.table
    if "id" in table.columns and table["id"].null_count() < len(table):
        return draft
    return replace(
        draft,
        table=table.drop("id", strict=False).hstack([named(np.zeros(len(table), np.uint8), [ONLY_AGENT]).alias("id")]),
    )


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
        raise InputError(f'{draft.place}: no row is of the kind "agent". Write that kind for those that move.')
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
        with_id = objects.drop_nulls("id")
        _refuse_repeats(draft, with_id.filter(pl.struct("kind", "id", "frame").is_duplicated()), "object")
    return objects.with_columns(pl.col("id").cast(pl.String).fill_null("")).select(OBJECT_COLUMNS.names())


def in_order(draft: Draft) -> Draft:
    """Sorted by id and frame, with an Enum of just the ids that occur."""
    table = draft.table
    if table["id"].has_nulls():
        place = draft.at(table.filter(pl.col("id").is_null()))
        raise InputError(f"{place}: the id is empty, but other rows have one. Fill it in, or delete the row.")
    codes = table["id"].to_physical().to_numpy()
    rows, ids = table.drop("row", "id", strict=False), table["id"]
    if (codes[1:] < codes[:-1]).any():
        rows, counts = _by_agent(rows, codes, len(categories(ids)))
        codes = np.repeat(np.arange(len(counts), dtype=codes.dtype), counts)
    starts = np.r_[0, np.flatnonzero(codes[1:] != codes[:-1]) + 1]
    frames = rows["frame"].to_numpy()
    rising = frames[1:] > frames[:-1]
    rising[starts[1:] - 1] = True
    if not rising.all():
        rows = table.sort("id", "frame", maintain_order=True)
        repeats = np.flatnonzero((np.diff(rows["frame"].to_numpy()) == 0) & (np.diff(codes) == 0))
        if len(repeats):
            _refuse_repeats(draft, rows.slice(int(repeats[0]), 2), "agent")
        rows = rows.drop("row", "id", strict=False)
    draft = _noting_strides(draft, rows["frame"][: starts[1] if len(starts) > 1 else len(rows)].head(1000))
    known = categories(ids)
    if len(starts) < len(known):
        known = [known[code] for code in codes[starts]]
        codes = np.repeat(np.arange(len(starts), dtype=np.uint32), np.diff(starts, append=len(codes)))
    return replace(draft, table=rows.rechunk().hstack([named(codes, known).alias("id")]))


def _noting_strides(draft: Draft, frames: pl.Series) -> Draft:
    stride = np.gcd.reduce(np.diff(frames.to_numpy()))
    if stride < 2 or len(frames) < 10 or draft.uneven:
        return draft
    return draft.note(
        f"its frames go up by {stride}, so every step is a gap. If it was tracked on one frame in {stride}, "
        "give time in place of frame"
    )


def _by_agent(rows: pl.DataFrame, codes: Ints, agents: int) -> tuple[pl.DataFrame, Ints]:
    """A stable sort by the agents' codes, and each one's count of rows.

    Most files run frame by frame, so this is all that they need. It works in blocks that fit the cache.
    """
    size = max(_BLOCK, 4096 * agents)
    starts = range(0, len(rows), size)
    counts = np.array([np.bincount(codes[start : start + size], minlength=agents) for start in starts])
    targets = np.cumsum(counts.T).reshape(agents, -1).T - counts
    plain = [column.name for column in rows if column.dtype.is_numeric() and not column.has_nulls()]
    moved = {name: np.empty(len(rows), rows[name][:1].to_numpy().dtype) for name in plain}
    order = np.empty(len(rows) if len(plain) < rows.width else 0, np.uint32)

    def move(start: int, own_counts: Ints, own_targets: Ints) -> None:
        runs = np.split(np.argsort(codes[start : start + size], kind="stable"), np.cumsum(own_counts)[:-1])
        pairs = [(rows[name].slice(start, size).to_numpy(), moved[name]) for name in plain]
        for values, into in pairs + [(np.arange(start, start + size, dtype=np.uint32), order)] * bool(len(order)):
            for run, target in zip(runs, own_targets, strict=True):
                values.take(run, out=into[target : target + len(run)], mode="clip")

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        list(pool.map(move, starts, counts, targets))
    columns = [pl.Series(one.name, moved[one.name]) if one.name in moved else one.gather(order) for one in rows]
    return pl.DataFrame(columns), counts.sum(axis=0)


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
    raise InputError(f'{draft.at(rows[1:])}: a second row for {thing} "{rows["id"][0]}" at {when}{first}. {remedy}')
