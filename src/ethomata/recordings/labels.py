"""Put bouts on to the frames of a recording."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ethomata.arrays import Bools, Ints
from ethomata.errors import InputError, listing
from ethomata.recordings.bouts import NO_SUBJECT, Bouts
from ethomata.recordings.cells import categories
from ethomata.recordings.names import action_key, plain
from ethomata.recordings.recording import TIME, Recording
from ethomata.recordings.timing import DATES_FROM
from ethomata.study.schema import Study


def labelled(recording: Recording, labels: Sequence[Bouts], study: Study, offset: float = 0.0) -> Recording:
    """With the actions of these bouts, if there are any, and else with its own. `offset` is in seconds."""
    ignored = {action_key(name) for name in study.labels.ignore}
    actions = recording.table["action"]
    in_doubt = np.zeros(len(actions), bool)
    if labels:
        found = [_in_frames(_with_agents(one, recording, study), one, recording, offset) for one in labels]
        bouts, outside = _on_rows(pl.concat(found), recording)
        bouts = bouts.filter(
            ~pl.col("action").is_in([name for name in bouts["action"].unique() if action_key(name) in ignored])
        )
        actions, in_doubt = _painted(bouts, len(actions), study.labels.priority)
        notes = [note for one in labels for note in one.notes]
        if outside:
            notes.append(f"{outside:,} bouts lie outside the tracks, and are left out")
        if in_doubt.any():
            notes.append(
                f"{in_doubt.sum():,} frames have two behaviours at once, and are left unlabelled. "
                "Choose among them with labels.priority or labels.ignore in the study"
            )
        counts = {"bouts_outside": outside, "frames_with_two_labels": int(in_doubt.sum())}
        mended = {**recording.mended, **{what: count for what, count in counts.items() if count}}
        recording = replace(recording, notes=(*recording.notes, *notes), mended=mended)
    elif ignored:
        dropped = [name for name in actions.drop_nulls().unique() if action_key(name) in ignored]
        actions = actions.replace(dropped, [None] * len(dropped))
    if study.unlabelled is not None and (labels or actions.count()):
        actions = actions.fill_null(study.unlabelled).set(pl.Series(in_doubt), None)
    return replace(recording, table=recording.table.with_columns(action=actions))


def _loose(name: str) -> str:
    # A spreadsheet drops the zeros of 007.
    return re.sub(r"^0+(?=\d)", "", plain(name))


def _with_agents(bouts: Bouts, recording: Recording, study: Study) -> pl.DataFrame:
    agents = categories(recording.table["id"])
    table = bouts.table.with_columns(subject=pl.col("id").fill_null(NO_SUBJECT)).drop("id")
    rows = dict(table.unique("subject", keep="first", maintain_order=True).select("subject", "row").rows())
    mapped = {_loose(subject): ids for subject, ids in study.labels.subjects.items()}
    alike: dict[str, list[str]] = {}
    for agent in agents:
        alike.setdefault(_loose(agent), []).append(agent)
    named = [subject for subject in rows if subject != NO_SUBJECT and _loose(subject) not in mapped]
    pairs = []
    for subject, row in rows.items():
        for name in mapped.get(_loose(subject), [subject]):
            matches = [name] if name in agents else alike.get(_loose(name), [])
            its_animal = _loose(name) == _loose(recording.animal or NO_SUBJECT)
            sole = bouts.format != "table" and (len(named) == 1 or bouts.format == "BENTO")
            if not matches and len(agents) == 1 and (name == NO_SUBJECT or its_animal or sole):
                matches = agents
            if len(matches) != 1:
                raise InputError(f"{bouts.place}, row {row}: {_unmatched(name, bouts, recording, agents)}")
            pairs.append((subject, matches[0]))
    ids = pl.DataFrame(pairs, {"subject": pl.String, "id": recording.table["id"].dtype}, orient="row")
    return table.join(ids, on="subject", maintain_order="left")


def _unmatched(name: str, bouts: Bouts, recording: Recording, agents: list[str]) -> str:
    cause = "the bout names none of the agents" if name == NO_SUBJECT else f'no agent "{name}"'
    remedy = "Check the id column."
    if bouts.format != "table":
        remedy = f'Under [labels.subjects] in the study, write "{name}" = "{agents[0]}", or [] to leave it out.'
    return f"{cause} in {recording.source} (it has {listing(agents)}). {remedy}"


def _in_frames(table: pl.DataFrame, bouts: Bouts, recording: Recording, offset: float) -> pl.DataFrame:
    for row in table.filter(pl.col("end") < pl.col("start"))["row"]:
        raise InputError(f"{bouts.place}, row {row}: the bout ends before it starts. Correct it.")
    fps = recording.fps or bouts.fps
    if fps is None and (offset or bouts.unit == "seconds"):
        raise InputError(
            f"{bouts.place}: these labels need the frame rate of {recording.source}. Give fps in the study."
        )
    ends = table.select("start", "end").to_numpy()
    if bouts.unit == "frames":
        frames = ends + round(offset * (fps or 0)) + (recording.first_frame if bouts.format != "table" else 0)
    else:
        # Beside tracks that are dated, plain seconds run from their start.
        dated = recording.start_time > DATES_FROM and ends.max(initial=0) < DATES_FROM
        times = ends + offset + dated * recording.start_time
        frames = (times - recording.start_time) * fps + recording.first_frame
        if TIME in recording.table.columns:
            known = recording.table.select(TIME, "frame").sort(TIME, "frame").to_numpy().T
            frames = np.interp(times, *known) + (times - times.clip(known[0, 0], known[0, -1])) * fps
        frames = np.floor(np.clip(frames, -(2.0**53), 2.0**53) + 0.5).astype(np.int64)
    return table.select("row", "id", "action", start=frames[:, 0], end=frames[:, 1]).with_columns(
        place=pl.lit(bouts.place),
        plain=pl.lit(bouts.format == "table"),
        timed=pl.lit(bouts.unit == "seconds" and bouts.format != "BENTO"),
    )


def _on_rows(bouts: pl.DataFrame, recording: Recording) -> tuple[pl.DataFrame, int]:
    """The bouts on their agent's track, with their `first`, `last` and `stop` rows; and the count outside."""
    frames, ids = recording.table["frame"].to_numpy(), recording.table["id"].to_physical().to_numpy()
    parts = [bouts.with_columns(first=0, last=0, stop=0, outside=False).clear()]
    for part in bouts.partition_by("id"):
        begin, end = np.searchsorted(ids, part["id"].to_physical()[0] + np.arange(2))
        own, starts, ends = frames[begin:end], part["start"].to_numpy(), part["end"].to_numpy()
        first, last, stop = (begin + np.searchsorted(own, edge) for edge in (starts, ends, ends + 1))
        outside = (ends < own[0]) | (starts > own[-1])
        parts.append(part.with_columns(first=first, last=last, stop=stop, outside=outside))
    bouts = pl.concat(parts, how="vertical_relaxed")
    # A scorer may watch more of a video than was tracked, but some of it must be.
    wrong = bouts.filter(pl.col("outside") & (pl.col("plain") | pl.col("outside").all().over("place")))
    for bout in wrong.sort("row").head(1).iter_rows(named=True):
        track = recording.table.filter(pl.col("id") == bout["id"])["frame"]
        raise InputError(
            f"{bout['place']}, row {bout['row']}: frames {bout['start']} to {bout['end']} lie outside the "
            f'track of "{bout["id"]}" in {recording.source} ({track[0]} to {track[-1]}). Check the bout, its '
            "recording and the frame rate."
        )
    return bouts.filter(~pl.col("outside")), int(bouts["outside"].sum())


def _painted(bouts: pl.DataFrame, count: int, priority: Sequence[str]) -> tuple[pl.Series, Bools]:
    """Each row's action, and whether two of equal rank claim it.

    A bout in seconds ends within a frame, which it gives up to a bout that starts there.
    """
    ranks = {action_key(name): rank for rank, name in enumerate(priority)}
    bouts = bouts.with_columns(sure=pl.when("timed").then("last").otherwise("stop"))
    edges = np.unique(np.r_[0, count, bouts.select("first", "sure", "stop").to_numpy().ravel()])
    names = bouts["action"].unique().sort().to_list()
    best = np.full(len(edges) - 1, np.inf)
    winner, rival = np.full((2, len(best)), len(names))

    def covered(part: pl.DataFrame, stop: str) -> Bools:
        opens, closes = (
            np.bincount(np.searchsorted(edges, part[name].to_numpy()), minlength=len(edges)) for name in ("first", stop)
        )
        return np.cumsum(opens - closes)[:-1] > 0

    for code, name in enumerate(names):
        part, rank = bouts.filter(pl.col("action") == name), ranks.get(action_key(name), len(ranks))
        sure = covered(part, "sure")
        claim = np.where(sure, rank, np.where(covered(part, "stop"), len(ranks) + 1, np.inf))
        rival[sure & (claim == best)] = code
        wins = claim < best
        best[wins], winner[wins], rival[wins] = claim[wins], code, len(names)
    in_doubt = rival < len(names)
    _refuse_overlaps(bouts.filter("plain"), edges[:-1][in_doubt])
    codes = np.repeat(np.where(in_doubt, len(names), winner), np.diff(edges))
    return pl.Series([*names, None], dtype=pl.String).gather(codes), np.repeat(in_doubt, np.diff(edges))


def _refuse_overlaps(bouts: pl.DataFrame, rows: Ints) -> None:
    for row in rows[: 100 if len(bouts) else 0]:
        claims = bouts.filter(pl.col("first") <= row, pl.col("sure") > row).sort("row")
        claims = claims.unique("action", keep="first", maintain_order=True)
        if len(claims) > 1:
            one, other = claims.head(2).iter_rows(named=True)
            where = "" if one["place"] == other["place"] else f"{one['place']}, "
            raise InputError(
                f'{other["place"]}, row {other["row"]}: "{other["action"]}" overlaps "{one["action"]}" '
                f'({where}row {one["row"]}) for agent "{one["id"]}" at frame '
                f"{max(one['start'], other['start'])}. "
                "A bout includes both its ends: shorten one, or rank them with labels.priority in the study."
            )
