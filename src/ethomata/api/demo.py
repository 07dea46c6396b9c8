"""`demo`: the whole job on the built-in foraging world, whose true machine is known."""

import os
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path

import numpy as np
import polars as pl

from ethomata.api.animate import animate
from ethomata.api.learn import learn
from ethomata.api.model import Model
from ethomata.api.report import report
from ethomata.errors import InputError
from ethomata.examples import foraging
from ethomata.machine.machine import Machine
from ethomata.machine.wording import rule_in_words
from ethomata.progress import say, steps
from ethomata.recordings.writing import write_table
from ethomata.saving import replacing
from ethomata.simulation.runs import Simulation

_FRAMES, _ANIMATED_FRAMES, _RUNS = 9000, 1200, 12


def demo(folder: str | os.PathLike[str] = "ethomata-demo", tell: Callable[[str], object] = print) -> Model:
    """Record two runs, learn from a few labelled bouts, and run the learned agents."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: this folder cannot be made ({error.strerror}). Choose another.") from None

    def file(ending: str) -> Path:
        return Path(folder, f"foraging{ending}")

    say("Recording the hand-written foragers.")
    rng = np.random.default_rng(0)
    recorded = foraging.record(["first", "second", "unseen"], rng, _FRAMES).with_columns(pl.selectors.float().round(5))
    unseen, watched = recorded.filter(recording="unseen"), recorded.filter(pl.col("recording") != "unseen")
    write_table(watched.drop("action", "state"), file("-tracks.csv"))
    write_table(unseen.drop("state"), file("-unseen.parquet"))
    write_table(labels := foraging.few_labels(watched.filter(recording="first"), rng), file("-labels.csv"))
    with replacing(file("-study.toml")) as study:
        study.write(foraging.STUDY_TEXT.encode())

    model = learn(file("-tracks.csv"), study=file("-study.toml"), labels=file("-labels.csv"))
    model.save(file(".ethomata"))
    tell(f"Learned from two runs of 12 foragers, with {len(labels)} labelled bouts.\n")
    tell(_side_by_side(foraging.true_machine(), model.machine))

    scored = model.segment(unseen).join(unseen, on=["frame", "id"], suffix="_true")
    right = (scored["action"] == scored["action_true"]).to_numpy().mean()
    tell(f"\nOn a third run, which it had not seen, it names the action in {right:.2%} of frames.")

    simulated = model.simulate(unseen, frames=_FRAMES)
    write_table(simulated, file("-simulated.csv"))
    opening = simulated.filter(pl.col("frame") < _ANIMATED_FRAMES)
    animate(opening, file(".gif"), study=foraging.STUDY, actions=model.machine.action_names)
    tell(f"The time budget of {_RUNS} fresh runs of the true and of the learned agents:\n")
    tell(_budgets({"true": foraging.true_machine(), "learned": model.machine}, rng))
    report(file(".ethomata"), file("-unseen.parquet"), file("-report.html"))
    tell(f"\nThe tracks, labels, study, model and an animation are in {folder}.")
    tell(f"To see it all, open {file('-report.html')} in a browser.")
    return model


def _side_by_side(true: Machine, learned: Machine) -> str:
    def rules(machine: Machine, state: str) -> list[str]:
        own = [rule for rule in machine.switching.rules if rule.source == state]
        return [f"  {rule_in_words(rule, machine.switching, machine.study.fps)}" for rule in own]

    rows = [("TRUE RULES", "LEARNED RULES")]
    for state in dict.fromkeys([*true.switching.state_names, *learned.switching.state_names]):
        left, right = (state if state in machine.switching.state_names else "" for machine in (true, learned))
        rows += [(left, right), *zip_longest(rules(true, state), rules(learned, state), fillvalue="")]
    width = max(len(left) for left, _ in rows)
    return "\n".join(f"{left:{width}}   {right}".rstrip() for left, right in rows)


def _budgets(machines: dict[str, Machine], rng: np.random.Generator) -> str:
    starts = [foraging.fresh_start(f"run{index}", rng) for index in range(_RUNS)]
    actions = sorted({name for machine in machines.values() for name in machine.action_names})
    lines = [f"{'':8}" + "".join(f"{name:>11}" for name in (*actions, "delivered"))]
    for name, machine in steps(machines.items(), "Running the agents"):
        trace = Simulation(machine, foraging.STUDY, starts, rng).advance(_FRAMES)
        shares = dict(zip(machine.action_names, np.bincount(trace.actions.ravel()) / trace.actions.size, strict=False))
        budget = "".join(f"{shares.get(action, 0):11.1%}" for action in actions)
        lines.append(f"{name:8}{budget}{trace.delivered[-1].mean():11.1f}")
    return "\n".join(lines)
