"""Whether the true machine is found: on fresh worlds, with no triggers, with memory, and on real data."""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

import ethomata
from benchmarks.foraging import DATA, compare_running, damaged, recalls, runs, structure_faults
from benchmarks.honeybee import DANCES
from benchmarks.honeybee import DATA as HONEYBEE
from ethomata.examples import dancing, foraging
from ethomata.recordings.bouts import bouts_of
from ethomata.simulation.runs import Simulation
from ethomata.study.loading import load_study

WALL_LOG = HONEYBEE.parent / "wall_following" / "log.csv"
NO_TRIGGERS = foraging.STUDY.model_copy(update={"triggers": {}})


def fresh_world(seed):
    return first_labelled(foraging.record(["first", "second"], np.random.default_rng(seed)))


def first_labelled(tracks):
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


def labels(count, first_seed):
    """The other simulator's runs: all of the first labelled, 12 bouts of it, and those with noise on the tracks."""
    few = pl.read_csv(DATA / "first_few_labels.csv").with_columns(recording=pl.lit("first"))
    cases = {"full labels": (runs(), None), "12 bouts": (runs(), few)}
    for seed in range(first_seed, first_seed + min(count, 6)):
        rng = np.random.default_rng(seed)
        cases[f"12 bouts, noise {seed}"] = ([damaged(run, rng) for run in runs()], few)
    for name, (tracks, bouts) in cases.items():
        model = ethomata.learn(tracks, study=foraging.STUDY, labels=bouts)
        recall = np.mean(list(recalls(model, tracks[1]).values()))
        print(f"{name}: structure {'; '.join(structure_faults(model)) or 'true'}, mean recall {recall:.1%}", flush=True)


def study_of(bump, base, sight, unit=1.0):
    return load_study(
        {
            "arena": {"rectangle": [0, 0, 10 * unit, 10 * unit]},
            "agent": {"radius": 0.05 * unit},
            "places": {"base": {"at": [5 * unit, 5 * unit]}},
            "objects": {
                "target": {
                    "sight": {"range": sight * unit, "angle": 90},
                    "reach": 0.1 * unit,
                    "deliver_to": {"place": "base", "within": unit},
                }
            },
            "triggers": foraging.STUDY.triggers
            | {
                "bumped": f"wall_distance < {bump * unit} or neighbour_distance < {bump * unit}",
                "at_base": f"base_distance < {base * unit}",
            },
        }
    )


def varied_world(rng):
    """Foraging with other thresholds, chances and units: its tracks, its study without triggers, its thresholds."""
    bump, base, sight = rng.uniform([0.09, 0.5, 0.6], [0.2, 0.95, 1.6]).tolist()
    unit, study = float(rng.choice([0.01, 1, 100])), study_of(bump, base, sight)
    machine = foraging.true_machine(study)
    rules = [
        rule if rule.when else replace(rule, probability=rule.probability * 3 ** rng.uniform(-1, 1))
        for rule in machine.switching.rules
    ]
    machine = replace(machine, switching=replace(machine.switching, rules=tuple(rules)))
    starts = [foraging.fresh_start(name, rng, study) for name in ("first", "second")]
    simulation = Simulation(machine, study, starts, rng)
    tracks = first_labelled(simulation.table(simulation.advance(5000))).with_columns(pl.col("x", "y") * unit)
    bare = study_of(bump, base, sight, unit).model_copy(update={"triggers": {}})
    return tracks, bare, {"neighbour_distance": bump * unit, "base_distance": base * unit}


def varied(count, first_seed):
    learned = {
        "bumped": "near_neighbour",
        "holding": "carrying",
        "sees_target": "target_visible",
        "at_base": "near_base",
    }
    true = {(rule.source, rule.target, learned.get(rule.when, rule.when)) for rule in foraging.RULES}
    needed, false, errors = {rule for rule in true if rule[2] in learned.values()}, [], []
    for seed in range(first_seed, first_seed + min(count, 12)):
        tracks, study, thresholds = varied_world(np.random.default_rng(seed))
        shown = ethomata.learn(tracks, study=study, seed=seed).to_dict()
        found = {(rule["from"], rule["to"], rule["when"]) for rule in shown["rules"]}
        false.append(len(others := found - true - {("to_target", "explore", "not_target_visible")}))
        if needed - found or others:
            print(f"  seed {seed}: lacks {needed - found or 'none'}, has {others or 'no other'}", flush=True)
        if needed <= found:
            values = {each["sense"]: each["value"] for each in shown["thresholds"]}
            errors.append(max(abs(values[sense] / value - 1) for sense, value in thresholds.items()))
    print(f"Varied worlds with no triggers: all four come back in {len(errors)} of {len(false)},", end=" ")
    print(f"thresholds within {max(errors, default=np.nan):.1%}, false rules {false}")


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
    parts = {part.__name__: part for part in (fresh, labels, untriggered, varied, memory, wall, bees)}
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
