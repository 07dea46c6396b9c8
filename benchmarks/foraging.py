"""Foraging from another simulator: recall from full, few and noisy labels, and whether the agents forage."""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

import ethomata
from ethomata.examples import foraging
from ethomata.recordings.reading import read_recordings
from ethomata.simulation.runs import Simulation
from ethomata.simulation.starts import start_of
from ethomata.study.loading import load_study
from ethomata.world.walls import Walls

DATA = Path(__file__).parents[2] / "shared" / "data" / "foraging"
STUDY = DATA / "study.toml"
TRUE_RULES = {(rule.source, rule.target, rule.when) for rule in foraging.RULES}
LOST_SIGHT = ("to_target", "explore")
LARGER = load_study(
    foraging.STUDY.model_dump(exclude_defaults=True)
    | {
        "arena": {
            "rectangle": [0, 0, 20, 20],
            "obstacles": [
                {"circle": {"at": [5, 14], "radius": 1}},
                {"circle": {"at": [14, 5], "radius": 0.7}},
                {"rectangle": [13, 13, 15, 14]},
                {"polygon": [[4, 4], [6, 4.5], [4.5, 6]]},
            ],
        },
        "places": {"base": {"at": [10, 10]}},
    }
)


def runs():
    return [
        pl.read_parquet(DATA / f"{name}.parquet").with_columns(recording=pl.lit(name)) for name in ("first", "second")
    ]


def damaged(tracks, rng):
    """With jitter of 0.003 in position and 0.05 rad in heading, and 3% of frames lost in runs of ten."""
    agents = tracks.filter(kind="agent").sort("id", "frame")
    noise = {
        name: pl.col(name) + rng.normal(0, sd, len(agents))
        for name, sd in (("x", 0.003), ("y", 0.003), ("heading", 0.05))
    }
    lost = np.repeat(rng.random(len(agents) // 10 + 1) < 0.03, 10)[: len(agents)]
    return pl.concat([agents.with_columns(**noise).filter(~lost), tracks.filter(pl.col("kind") != "agent")])


def recalls(model, tracks):
    truth = pl.read_parquet(DATA / "second_truth.parquet").select("frame", "id", truth="action")
    scored = model.segment(tracks).join(truth, on=["frame", "id"])
    return dict(scored.group_by("truth").agg((pl.col("action") == pl.col("truth")).mean()).sort("truth").rows())


def structure_faults(model):
    """Rules that the true machine has and this one lacks, and switches between other pairs of actions."""
    shown = model.to_dict()
    found = {(rule["from"], rule["to"], rule["when"]) for rule in shown["rules"]}
    missing = {rule for rule in TRUE_RULES - found if rule[:2] != LOST_SIGHT}
    false = {rule for rule in found - TRUE_RULES if rule[:2] != LOST_SIGHT}
    return [*(f"lacks {rule}" for rule in missing), *(f"has {rule}" for rule in false)] + (
        [f"has {len(shown['states'])} states"] if len(shown["states"]) != 4 else []
    )


def behaviour(machine, study, starts, frames=9000):
    """The time budget, the deliveries, and counts of each way of going wrong, over all runs."""
    simulation = Simulation(machine, study, starts, np.random.default_rng(1))
    trace = simulation.advance(frames)
    places, actions, names = trace.poses[:, :, :2], trace.actions, machine.action_names
    from_base = np.hypot(*np.moveaxis(places - study.places["base"].at, 2, 0))
    windows = frames // 500
    extent = np.ptp(places[: windows * 500].reshape(windows, 500, -1, 2), axis=1).max(2)
    away = from_base[: windows * 500].reshape(windows, 500, -1).min(1) > 1.5
    seeking = (actions[: windows * 500] == names.index("to_target")).reshape(windows, 500, -1).all(1)
    return {
        **{name: float(np.mean(actions == names.index(name))) for name in sorted(names)},
        "delivered": float(trace.delivered[-1].mean()),
        "flickers": int(((actions[:-2] == actions[2:]) & (actions[1:-1] != actions[2:])).sum()),
        "stuck 500 frames": int(((extent < 0.3) & away).sum() + seeking.sum()),
        "outside": int((~Walls.of(study.arena).free(places.reshape(-1, 2))).sum()),
        "dropped": int(((np.diff(trace.carrying, axis=0) < 0) & (from_base[1:] > 1)).sum()),
    }


def compare_running(machine, count):
    rng = np.random.default_rng(0)
    (second,) = read_recordings(DATA / "second.parquet", foraging.STUDY)
    worlds = {
        "Own arena": (foraging.STUDY, [start_of(second, foraging.STUDY, rng)] * count),
        "Larger arena": (
            LARGER,
            [foraging.fresh_start("run", rng, LARGER, targets=60) for _ in range(count)],
        ),
    }
    for name, (study, starts) in worlds.items():
        true, learned = (
            behaviour(foraging.true_machine(study), study, starts),
            behaviour(machine, study, starts),
        )
        print(f"{name}, {count} runs: true, learned")
        for key in true:
            change = f"  ({learned[key] / true[key] - 1:+.1%})" if isinstance(true[key], float) else ""
            print(f"  {key:17}{true[key]:10.4g}{learned[key]:10.4g}{change}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=32)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="full,few,noisy")
    arguments = parser.parse_args()
    few = pl.read_csv(DATA / "first_few_labels.csv").with_columns(recording=pl.lit("first"))
    rng = np.random.default_rng(arguments.seed)
    cases = {
        "full": (runs(), None),
        "few": (runs(), few),
        "noisy": ([damaged(run, rng) for run in runs()], few),
    }
    for name in arguments.only.split(","):
        tracks, labels = cases[name]
        model = ethomata.learn(tracks, study=STUDY, labels=labels, seed=arguments.seed)
        found = recalls(model, tracks[1])
        print(f"{name} labels: recall", *(f"{key} {one:.2%}" for key, one in found.items()), end="")
        print(f", mean {np.mean(list(found.values())):.2%}; structure: {'; '.join(structure_faults(model)) or 'true'}")
        if name == "full" and arguments.runs:
            compare_running(model.machine, arguments.runs)


if __name__ == "__main__":
    with ethomata.quiet():
        main()
