"""How many frames must be labelled to reach 98% mean recall on foraging: by proposals, and at random.

A script answers from the true labels of the first run. After each few answers a model is learned from them,
and scored on the second run, which neither the proposals nor the model have seen.
"""

import argparse
import itertools

import numpy as np
import polars as pl

import ethomata
from benchmarks.foraging import DATA, STUDY, recalls
from ethomata.labelling.advice import Material
from ethomata.labelling.proposals import longest_proposal
from ethomata.labelling.stretches import Stretch
from ethomata.recordings.bouts import bouts_of
from ethomata.recordings.reading import read_recordings
from ethomata.study.loading import load_study

GOAL = 0.98
ANSWERS_PER_ROUND = 4
MOST_ROUNDS = 40

WORLD = load_study(STUDY)
(FIRST,) = read_recordings(DATA / "first.parquet", WORLD)
(SECOND,) = read_recordings(DATA / "second.parquet", WORLD)
TRUTH = FIRST.table.select(pl.col("id").cast(pl.String), "frame", "action", recording=pl.lit(FIRST.name))


def answers(stretches):
    """The true labels within the stretches, as bouts."""
    inside = (pl.col("id").eq(one.agent) & pl.col("frame").is_between(one.start, one.end) for one in stretches)
    return bouts_of(TRUTH.filter(pl.any_horizontal(False, *inside)))


def proposed(seed):
    """Rounds of stretches in the page's order: each discovered action, then the bouts that are in doubt."""
    asked, discovered = [], None
    while True:
        labels = answers(asked) if asked else None
        recordings = list(read_recordings(FIRST, WORLD, labels=labels, use_labels=bool(asked)))
        material = Material(recordings, WORLD, np.random.default_rng(seed))
        discovered = discovered or material.discover()
        proposals = material.unnamed(discovered) or material.relearn().proposals[:ANSWERS_PER_ROUND]
        stretches = [stretch for proposal in proposals for stretch in proposal.stretches]
        asked += stretches
        yield stretches


def at_random(seed, longest=None):
    """Rounds of true bouts, all equally likely: whole, or a random piece of at most `longest` frames."""
    rng = np.random.default_rng(seed)
    bouts = [Stretch(*row[:4]) for row in bouts_of(TRUTH).rows()]
    rng.shuffle(bouts)
    for first in range(0, len(bouts), ANSWERS_PER_ROUND):
        yield [piece_of(bout, longest, rng) for bout in bouts[first : first + ANSWERS_PER_ROUND]]


def piece_of(bout, longest, rng):
    if longest is None or bout.end - bout.start < longest:
        return bout
    start = int(rng.integers(bout.start, bout.end - longest + 2))
    return bout._replace(start=start, end=start + longest - 1)


def frames_needed(rounds, seed):
    """The labelled frames with which the goal is first reached (infinite if never), and the last recall."""
    asked, recall = [], 0.0
    for stretches in itertools.islice(rounds, MOST_ROUNDS):
        asked += stretches
        labels = answers(asked)
        # With an action missing the goal is out of reach, so nothing need be learned.
        if labels["action"].n_unique() == TRUTH["action"].n_unique():
            model = ethomata.learn(FIRST, study=WORLD, labels=labels, seed=seed)
            recall = np.mean([*recalls(model, SECOND).values()])
            if recall >= GOAL:
                return (labels["end_frame"] - labels["start_frame"] + 1).sum(), recall
    return np.inf, recall


def main():
    choices = {
        "proposed": proposed,
        "random": at_random,
        "random-short": lambda seed: at_random(seed, longest_proposal(WORLD.fps)),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--seed", type=int, default=0, help="of the first run")
    parser.add_argument("--only", default=",".join(choices))
    arguments = parser.parse_args()
    medians = {}
    for name in arguments.only.split(","):
        seeds = range(arguments.seed, arguments.seed + arguments.runs)
        with ethomata.quiet():
            results = [frames_needed(choices[name](seed), seed) for seed in seeds]
        medians[name] = np.median([frames for frames, _ in results])
        runs = ", ".join(f"{frames:,.0f} ({recall:.1%})" for frames, recall in results)
        print(f"{name}: median {medians[name]:,.0f} frames; runs: {runs}", flush=True)
    for name in sorted(medians.keys() - {"proposed"}) if "proposed" in medians else ():
        print(f"proposed / {name}: {medians['proposed'] / medians[name]:.2f}")


if __name__ == "__main__":
    main()
