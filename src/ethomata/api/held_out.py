"""Tell how well the labelled actions were detected when their bouts were held out."""

import numpy as np

from ethomata.arrays import Ints
from ethomata.evaluation.columns import aligned, percent
from ethomata.evaluation.labels import LabelScores, score_labels
from ethomata.progress import say
from ethomata.world.episodes import UNLABELLED, Episodes

_CONFUSIONS_SHOWN = 3
_OFTEN_CONFUSED = 0.3


def report_held_out(episodes: Episodes, detected: Ints) -> None:
    """A line for each action, and advice on those that are confused. `detected` is UNLABELLED where not tried."""
    labels = np.where(detected == UNLABELLED, UNLABELLED, episodes.labels)
    if len(np.unique(labels[labels != UNLABELLED])) < 2:
        return
    scores = score_labels(labels, detected, episodes.lengths, episodes.label_names)
    mistakes = [_mistakes(scores, action) for action in range(len(scores.names))]
    worded = [", ".join(f"{other} {percent(share)}" for other, share in own) for own in mistakes]
    rows = [[*row, last] for row, last in zip(scores.score_rows(), ["confused with", *worded], strict=True)]
    say(f"Detection on held-out bouts:\n{aligned(rows, texts=(0, len(rows[0]) - 1))}")
    for name, own in zip(scores.names, mistakes, strict=True):
        for other, share in own:
            if share >= _OFTEN_CONFUSED:
                say(
                    f'"{name}" cannot be told apart from "{other}": {share:.0%} of it was taken for that. '
                    "Label more bouts of both, or merge them."
                )


def _mistakes(scores: LabelScores, action: int) -> list[tuple[str, float]]:
    """What the action's frames were most often taken for, with each one's share of them."""
    counts = scores.confusion[action]
    others = [other for other in np.argsort(-counts, kind="stable") if other != action and counts[other]]
    return [(scores.names[other], counts[other] / counts.sum()) for other in others[:_CONFUSIONS_SHOWN]]
