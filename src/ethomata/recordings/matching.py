"""Which recording a file of labels belongs to, when it does not say."""

import re
from collections.abc import Sequence

from ethomata.errors import InputError, listing
from ethomata.recordings.bouts import Bouts


def owner_of(bouts: Bouts, names: Sequence[str]) -> int:
    """The position of the only name, or of the one that is clearly most like one of the hints."""
    scores = [max((_likeness(hint, name) for hint in bouts.hints), default=0.0) for name in names]
    if len(names) == 1 or (max(scores) > 0 and scores.count(max(scores)) == 1):
        return scores.index(max(scores))
    raise InputError(
        f"{bouts.place}: these labels do not say which recording they belong to ({listing(names)}). "
        "Add a recording column, or name the file after its recording."
    )


def _likeness(hint: str, name: str) -> float:
    """The share of the longer that the shorter covers, if it stands in it as whole words."""
    short, long = sorted((_words(hint), _words(name)), key=len)
    return len(short) / len(long) if short.strip() and short in long else 0.0


def _words(name: str) -> str:
    # DeepLabCut joins the name of its network straight on to that of the video.
    video = re.split(r"DLC_|DeepCut_", name)[0]
    return " " + " ".join(re.findall(r"[^\W\d_]+|\d+", video.casefold())) + " "
