"""Which recording a file of labels belongs to, when it does not say."""

import re
from collections.abc import Sequence

from ethomata.errors import InputError, listing
from ethomata.recordings.bouts import Bouts
from ethomata.recordings.names import words_of


def owner_of(bouts: Bouts, names: Sequence[str]) -> int:
    """The position of the only name, or of the one that is clearly most like one of the hints."""
    at = 0 if len(names) == 1 else most_alike(bouts.hints, names)
    if at is not None:
        return at
    raise InputError(
        f"{bouts.place}: these labels do not say which recording they belong to ({listing(names)}). "
        "Add a recording column, name the file after its recording, or give it in the study's sheet."
    )


def most_alike(hints: Sequence[str], names: Sequence[str]) -> int | None:
    """The position of the name that is clearly most like a hint. The first hint that tells decides."""
    for hint in hints:
        scores = [_likeness(hint, name) for name in names]
        if max(scores) > 0 and scores.count(max(scores)) == 1:
            return scores.index(max(scores))
    return None


def video_of(name: str) -> str:
    """DeepLabCut joins the name of its network straight on to that of the video."""
    return re.split(r"DLC_|DeepCut_", name)[0] or name


def _likeness(hint: str, name: str) -> float:
    """The share of the longer that the shorter covers, if it stands in it as whole words."""
    short, long = sorted((_words(hint), _words(name)), key=len)
    return len(short) / len(long) if short.strip() and short in long else 0.0


def _words(name: str) -> str:
    return " " + " ".join(words_of(video_of(name).casefold())) + " "
