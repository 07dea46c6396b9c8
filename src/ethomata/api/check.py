"""`check`: what was read, and what was mended."""

import textwrap
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ethomata.api.census import label_entry, recording_entry
from ethomata.errors import listing
from ethomata.progress import steps
from ethomata.recordings.opening import labels_of
from ethomata.recordings.reading import apart_from_labels, plan_reading, read_plan
from ethomata.study.loading import StudySource, load_study

MENDS = {
    "unsure_points": "points of low confidence",
    "points_at_zero": "points at 0,0",
    "infinite_points": "infinite points",
    "stray_points": "points far off the body",
    "positions_at_zero": "positions at 0,0",
    "infinite_positions": "infinite positions",
    "half_positions": "positions with only x or y",
    "jumps": "jumps out and back",
    "swaps": "swaps of identity",
    "swapped_frames": "frames given back to their own agent",
    "marked_outliers": "fixes marked as outliers",
    "split_frames": "frames in which a track has split",
    "untracked_rows": "rows without an identity of their own",
    "repeated_times": "rows that repeat a time",
    "uneven_samples": "samples moved on to an even clock",
    "resampled_rows": "rows resampled",
    "bouts_outside": "bouts outside the tracks",
    "frames_with_two_labels": "frames with two behaviours",
}


@dataclass(frozen=True)
class Check:
    """Print it, or take `to_dict()`. There is an entry for each recording, or for each file of labels."""

    recordings: tuple[dict[str, Any], ...] = ()
    label_files: tuple[dict[str, Any], ...] = ()

    def to_dict(self) -> dict[str, Any]:
        totals: dict[str, Any] = {
            key: sum(entry.get(key) or 0 for entry in self.recordings)
            for key in ("agents", "frames", "rows", "missing", "gaps", "jumps", "swaps", "outside_arena")
        }
        rates = {entry["fps"] for entry in self.recordings} - {None}
        labels: Counter[str] = Counter()
        for entry in self.recordings:
            labels.update(entry["labels"])
        totals |= {"fps": min(rates, default=None), "labels": dict(labels)}
        return {**totals, "recordings": list(self.recordings), "label_files": list(self.label_files)}

    def __str__(self) -> str:
        blocks = [*map(_recording_text, self.recordings), *map(_label_text, self.label_files)]
        if len(self.recordings) > 1:
            totals = self.to_dict()
            blocks.append(
                f"In all: {len(self.recordings):,} recordings, {_counted(totals['agents'], 'agent')}, "
                f"{totals['rows']:,} rows, {sum(totals['labels'].values()):,} of them labelled."
            )
        return "\n\n".join(blocks)

    __repr__ = __str__


def check(
    files: Any = None,
    *,
    study: StudySource = None,
    labels: Any = None,
    inputs: str | Iterable[str] = (),
    outputs: str | Iterable[str] = (),
) -> Check:
    """Read `files` as `learn` would, and tell what they hold and what cleaning did."""
    world = load_study(study)
    tracks, label_files = apart_from_labels(files)
    if label_files and not tracks:
        return Check(
            label_files=tuple(label_entry(bouts) for path in label_files for bouts in labels_of(path, str(path)))
        )
    plan = plan_reading(tracks + label_files, world, labels=labels, inputs=inputs, outputs=outputs)
    return Check(tuple(recording_entry(one, world) for one in steps(read_plan(plan, aloud=False), "Checking")))


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def _each(counts: dict[str, int]) -> str:
    return listing((f"{name} {count:,}" for name, count in counts.items()), 30)


def _block(title: str, lines: Iterable[tuple[str, str | None]]) -> str:
    filled = (
        textwrap.fill(text, 110, initial_indent=f"  {name:<10}", subsequent_indent=" " * 12)
        for name, text in lines
        if text
    )
    return "\n".join([title, *filled])


def _recording_text(entry: dict[str, Any]) -> str:
    fps, rows = entry["fps"], entry["rows"]
    rate = "rate unknown" if not fps else f"{fps:g} a second" if fps >= 1 else f"one every {1 / fps:g} s"
    gaps = entry["gaps"] and (
        f"{entry['gaps']:,}, of {_counted(entry['frames_in_gaps'], 'frame')} in all; "
        f"the longest {entry['longest_gap']:,}; {entry['gaps'] - entry['short_gaps']:,} split a track"
    )
    shares = [f"{name} {'unknown' if share is None else f'{share:.1%}'}" for name, share in entry["triggers"].items()]
    outside, labelled = entry.get("outside_arena"), sum(entry["labels"].values())
    lines = [
        ("agents", f"{entry['agents']:,}: {listing(entry['ids'])}"),
        ("group", entry["group"]),
        ("frames", f"{entry['frames']:,}, from {entry['first_frame']} to {entry['last_frame']}; {rate}"),
        ("inputs", listing(entry["inputs"]) if "inputs" in entry else None),
        ("outputs", listing(entry["outputs"]) if "outputs" in entry else None),
        ("objects", _each(entry["objects"]) if entry.get("objects") else None),
        (
            "axes",
            f"y points {entry['y_axis']}; {'with a' if entry['heading'] else 'no'} heading"
            if "y_axis" in entry
            else None,
        ),
        ("missing", f"{entry['missing']:,} of {rows:,} rows ({entry['missing'] / rows:.1%})"),
        ("gaps", gaps or "none"),
        ("mended", _each({f"{MENDS[what]}:": count for what, count in entry["mended"].items()})),
        ("kept", entry.get("long_steps") and _counted(entry["long_steps"], "long step")),
        ("labels", f"{labelled:,} rows: {_each(entry['labels'])}" if labelled else "none"),
        (
            "arena",
            None if outside is None else f"{_counted(outside, 'position')} outside it ({outside / rows:.1%})",
        ),
        ("triggers", listing(shares, 30) if shares else None),
        *(("note", f"{note}.") for note in entry["notes"]),
    ]
    return _block(f"{entry['name']} ({entry['format']}, {entry['file']})", lines)


def _label_text(entry: dict[str, Any]) -> str:
    lines = [
        ("of", entry["recording"]),
        ("subjects", listing(entry["subjects"])),
        ("bouts", f"{_each(entry['bouts'])}; in {entry['unit']}"),
        *(("note", f"{note}.") for note in entry["notes"]),
    ]
    return _block(f"{entry['file']} (labels, {entry['format']})", lines)
