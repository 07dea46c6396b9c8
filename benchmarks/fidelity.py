"""Can a model stand in for the animal? Zebrafish, predictions about foragers, bad models, and the cost."""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from scipy.stats import ks_2samp

import ethomata
from ethomata.actions.neighbours import neighbour_controller
from ethomata.api.evaluate import evaluate
from ethomata.api.experiment import experiment
from ethomata.examples import foraging
from ethomata.fidelity.tuning import tuned
from ethomata.simulation.runs import Simulation
from ethomata.study.loading import load_study

DATA = Path(__file__).parents[2] / "shared" / "data"
FISH = DATA / "zebrafish" / "study.toml"
FORAGERS = [DATA / "foraging" / f"{name}.parquet" for name in ("first", "second")]


def learned(files, **options):
    """The model, the model as it was before tuning, and a note of what tuning cost."""
    seen = {}

    def watched(before, *rest):
        began = time.perf_counter()
        machine = tuned(before, *rest)
        seen.update(before=before.machine, seconds=time.perf_counter() - began, changed=machine is not before.machine)
        return machine

    began = time.perf_counter()
    with patch("ethomata.api.learn.tuned", watched):
        model = ethomata.learn(files, **options)
    cost = f"tuning took {seen['seconds']:.1f} s of {time.perf_counter() - began:.1f} s"
    return (
        model,
        ethomata.Model(seen["before"]),
        f"{cost} and changed {'it' if seen['changed'] else 'nothing'}",
    )


def fish_measures(tracks):
    """From x and y alone, by none of the library's code."""
    wide = (tracks.pivot("id", index="frame", values=axis).sort("frame").drop("frame").to_numpy() for axis in "xy")
    places = next(wide) + 1j * next(wide)
    steps = np.diff(places, axis=0)
    headings = np.where(steps == 0, np.nan, np.exp(1j * np.angle(steps)))
    arena = load_study(FISH).arena
    out = np.abs(places - complex(*arena.circle.at))
    apart = np.abs(places[:, :, None] - places[:, None]) + np.diag(np.full(places.shape[1], np.inf))
    measures = {
        "speed": np.abs(steps),
        "turn": np.abs(np.angle(headings[1:] * headings[:-1].conj())),
        "wall": np.minimum(abs(arena.circle.radius - out), abs(out - arena.obstacles[0].circle.radius)),
        "neighbour": np.fmin.reduce(apart, axis=2),
        "polarisation": np.abs(headings.mean(1)),
    }
    return {name: values[np.isfinite(values)] for name, values in measures.items()}


def show_distances(title, real, others):
    """The mean over the other tracks, and in brackets the largest."""
    real, others = fish_measures(real), [fish_measures(other) for other in others]
    found = {name: [ks_2samp(real[name], one[name], method="asymp").statistic for one in others] for name in real}
    print(f"  {title:34}", *(f"{name} {np.mean(each):.3f} ({max(each):.3f})" for name, each in found.items()))


def zebrafish(arguments):
    whole = pl.read_csv(DATA / "zebrafish" / "tracks.csv")
    early = pl.col("frame") <= whole["frame"].median()
    first, second = whole.filter(early), whole.filter(~early)
    show_distances("first half against second", first, [second])
    for title, taught, judged in (("whole", whole, whole), ("first half, against second", first, second)):
        model, untuned, cost = learned(taught, study=FISH, seed=arguments.seed)
        print(f"Zebrafish, {len(model.machine.actions)} actions; {cost}")
        show_distances(f"{title}, untuned", judged, [untuned.simulate(judged)])
        show_distances(title, judged, [model.simulate(judged, seed=seed) for seed in range(3)])


def predictions(arguments):
    """The true machine starts as it really does; the model is told only the first frame of a run of 12."""
    model, _, cost = learned(FORAGERS, study=foraging.STUDY, seed=arguments.seed)
    print(f"Foragers; {cost}. Median frames to ten deliveries over {arguments.runs} runs: true, predicted")
    rng, true = np.random.default_rng(1), foraging.true_machine()
    targets = pl.read_parquet(FORAGERS[0]).filter(frame=0, kind="target").select("x", "y").to_numpy()
    for agents, lost, frames in ((4, (), 20_000), (36, (), 500), (12, ("bumped",), 5000)):
        rules = tuple(rule for rule in foraging.RULES if rule.when not in lost)
        starts = [foraging.fresh_start("run", rng, agents=agents) for _ in range(arguments.runs)]
        starts = [replace(start, objects={"target": targets}) for start in starts]
        simulation = Simulation(replace(true, switching=replace(true.switching, rules=rules)), true.study, starts, rng)
        truth = np.median(sum((simulation.advance(500).delivered < 10).sum(0) for _ in range(frames // 500)))
        changes = {"agents": agents, "knock_out": lost, "frames": frames, "replicates": arguments.runs}
        found = experiment(model, FORAGERS[0], deliveries=10, control=False, **changes)["changed", "time_to_deliveries"]
        print(
            f"  {agents} agents{', bumping knocked out' * bool(lost)}: {truth:.0f}, {found.value:.0f} "
            f"[{found.interval[0]:.0f} to {found.interval[1]:.0f}] ({found.value / truth - 1:+.0%})"
        )


def faults(arguments):
    model, _, _ = learned(FORAGERS[0], study=foraging.STUDY, seed=arguments.seed)
    machine, rng = model.machine, np.random.default_rng(arguments.seed)
    targets = rng.permutation([rule.target for rule in machine.switching.rules]).tolist()
    rules = tuple(replace(rule, target=to) for rule, to in zip(machine.switching.rules, targets, strict=True))
    blinded = tuple(
        replace(one, controller=neighbour_controller(one.controller.motors, one.controller.motors, np.zeros(3)))
        for one in machine.actions
    )
    for title, judged in {
        "as learned": machine,
        "shuffled rules": replace(machine, switching=replace(machine.switching, rules=rules)),
        "blinded controllers": replace(machine, actions=blinded),
    }.items():
        began = time.perf_counter()
        found = evaluate(ethomata.Model(judged), FORAGERS[1])
        print(f"Foragers, {title}, on the other run ({time.perf_counter() - began:.1f} s)\n{found.verdict}\n")


def honeybees(arguments):
    files = sorted((DATA / "honeybee").glob("*.csv"))
    for _ in range(2):
        cost = learned(files, study=DATA / "honeybee" / "study.toml", seed=arguments.seed)[2]
    print(f"Honeybees; {cost}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {part.__name__: part for part in (zebrafish, predictions, faults, honeybees)}
    parser.add_argument("--only", default=",".join(parts))
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.only.split(","):
        parts[name](arguments)


if __name__ == "__main__":
    with ethomata.quiet():
        main()
