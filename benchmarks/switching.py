"""Whether the true machine is found: on fresh worlds, with no triggers, with memory, and on real data."""

import argparse
from collections import Counter

import numpy as np
import polars as pl

import ethomata
from benchmarks.foraging import compare_running, runs, structure_faults
from benchmarks.honeybee import DANCES
from benchmarks.honeybee import DATA as HONEYBEE
from ethomata.examples import dancing, foraging
from ethomata.recordings.bouts import bouts_of

WALL_LOG = HONEYBEE.parent / "wall_following" / "log.csv"
NO_TRIGGERS = foraging.STUDY.model_copy(update={"triggers": {}})


def fresh_world(seed):
    """Two runs with their own targets and starts. Only the first has labels."""
    tracks = foraging.record(["first", "second"], np.random.default_rng(seed))
    return tracks.with_columns(action=pl.when(recording="first").then("action")).drop("state")


def fresh(count, first_seed):
    true = 0
    for seed in range(first_seed, first_seed + count):
        faults = structure_faults(ethomata.learn(fresh_world(seed), study=foraging.STUDY, seed=seed))
        true += not faults
        if faults:
            print(f"  seed {seed}: {'; '.join(faults)}", flush=True)
    print(f"Fresh foraging worlds: the true structure in {true} of {count}")


def untriggered(count, _):
    model = ethomata.learn(runs(), study=NO_TRIGGERS)
    print("Foraging with no triggers given", model, sep="\n")
    compare_running(model.machine, min(count, 32))


def memory(count, first_seed):
    counts, right = Counter(), []
    for seed in range(first_seed, first_seed + min(count, 10)):
        learned_on, scored = dancing.record(["a", "b"], np.random.default_rng(seed)).partition_by("recording")
        model = ethomata.learn(learned_on, study=dancing.STUDY, seed=seed)
        frames = model.segment(scored).join(scored, on=["frame", "id"], suffix="_true")
        counts[len(model.to_dict()["states"])] += 1
        right.append((frames["state"] == frames["state_true"]).mean())
    print(f"Dancers: runs by their number of states {dict(counts)} (true 4);", end=" ")
    print(f"frames of another run in the right state: mean {np.mean(right):.1%}, least {min(right):.1%}")


def wall(*_):
    log = pl.read_csv(WALL_LOG)
    first, second = log[: len(log) // 2], log[len(log) // 2 :]
    model = ethomata.learn(first, inputs=["sd_*"])
    thresholds = sorted({(each["sense"], each["value"]) for each in model.to_dict()["thresholds"]})
    right = (model.segment(second.drop("action"))["action"] == second["action"]).mean()
    print("Wall following:", *(f"{sense} {value:g}," for sense, value in thresholds), f"second half {right:.2%}")


def alternation(frames):
    """Of the waggles between two turns, how many lie between different ones, and their number."""
    action, track = pl.col("action"), ["recording", "id"]
    bouts = bouts_of(frames).sort(*track, "start_frame")
    bouts = bouts.with_columns(before=action.shift(1).over(track), after=action.shift(-1).over(track))
    waggles = bouts.filter(action == "waggle").drop_nulls(["before", "after"])
    return f"{(waggles['before'] != waggles['after']).mean():.0%} of {len(waggles)}"


def bees(*_):
    dances = DANCES[3:]
    real = pl.concat(pl.read_csv(dance).with_columns(recording=pl.lit(dance.stem), id=0) for dance in dances)
    print(f"Honeybee dances 4 to 6: real bees alternate over {alternation(real)} waggles")
    for states in (None, 4):
        model = ethomata.learn(dances, study=HONEYBEE / "study.toml", states=states)
        shown = model.to_dict()
        gains = ", ".join(f"{each['gain']:.1f} for {each['action']}" for each in shown["memories"]) or "no split"
        print(f"  states={states}: {', '.join(state['name'] for state in shown['states'])};", end=" ")
        print(f"held-out gain: {gains}; simulated bees {alternation(model.simulate(dances, frames=20_000))}")


def main():
    parts = {part.__name__: part for part in (fresh, untriggered, memory, wall, bees)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1000, help="that of the first fresh world")
    parser.add_argument("--only", default=",".join(parts))
    arguments = parser.parse_args()
    for name in arguments.only.split(","):
        parts[name](arguments.runs, arguments.seed)


if __name__ == "__main__":
    with ethomata.quiet():
        main()
