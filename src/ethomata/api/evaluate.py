"""`evaluate`: does the model behave like the recordings?"""

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from ethomata.api.inputs import recordings_for, world_for
from ethomata.errors import InputError
from ethomata.evaluation.evaluating import evaluate_machine
from ethomata.evaluation.results import Evaluation
from ethomata.study.loading import StudySource

if TYPE_CHECKING:
    from ethomata.api.model import Model


def evaluate(
    model: "Model | str | os.PathLike[str]",
    files: Any = None,
    *,
    study: StudySource = None,
    labels: Any = None,
    seed: int = 0,
) -> Evaluation:
    """Run the model from the recordings' own starts, and compare. Print the result for a verdict.

    labels: files or frames of bouts, which replace every `action` column. Either kind is scored.
    """
    from ethomata.api.model import as_model

    if seed < 0:
        raise InputError(f"seed: {seed} is negative. Give a whole number from 0 up.")
    machine = as_model(model).machine
    world = world_for(machine, study)
    recordings = recordings_for(machine, files, world, labels, use_labels=True)
    return evaluate_machine(machine, recordings, world, np.random.default_rng(seed))
