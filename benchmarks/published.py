"""The published method's tables, reproduced on the foraging runs, beside its figures and our default's.

Guillory, Nguyen, Balch and Isbell, "Learning Executable Agent Behaviors from Observation". As there,
controllers come from a labelled run, evidence from sampling them, and the machine from an unlabelled run.
"""

import argparse
import time
from typing import NamedTuple

import numpy as np
import polars as pl

import ethomata
from benchmarks.foraging import DATA, STUDY, runs
from ethomata.learning.sampled import sampled_detector
from ethomata.learning.switching import learn_switching
from ethomata.learning.switching.published import LOOSE, STRICT, fit_table, table_of
from ethomata.machine.decoding import decode
from ethomata.machine.detection import Evidence, FoundActions
from ethomata.recordings.reading import read_recordings
from ethomata.world.observing import observe

ACTIONS = ("loiter", "explore", "to_target", "to_base")
TABLES = ("ranked", "unranked")
PUBLISHED_RECALL = {
    "without the prior": (100, 96.35, 69.38, 39.26),
    "with the prior": (100, 99.35, 98.75, 99.32),
}
# For the ranked and the unranked table, at the strict and the loose stopping rule.
PUBLISHED_STRUCTURE = {
    "EM without the input prior": ((2, None), (0, None)),
    "EM": ((26.7, 6), (21.3, 2)),
    "EM repeated for the time of EM+D": ((63.1, 24.6), (60.1, 9.8)),
    "EM+D": ((98, 92), (94, 86)),
    "EM, reaching the best likelihood too": ((9.3, 6), (14, 2)),
    "EM+D, reaching the best likelihood too": ((94, 78), (88, 76)),
    "time of EM+D over one EM": ((3.21, 4.56), (3.83, 5.10)),
}


class Runs(NamedTuple):
    """By run: whether each action has one state, the log-likelihood of a track, and the seconds taken."""

    found: np.ndarray
    likelihoods: np.ndarray
    seconds: np.ndarray


def run_many(evidence, symbols, lengths, search, tolerance, count, rng):
    results = []
    for _ in range(count):
        began = time.process_time()
        fit = fit_table(evidence, symbols, lengths, len(ACTIONS), search, rng, tolerance)
        found = len(set(fit.mixing.argmax(1))) == len(ACTIONS)
        results.append((found, fit.log_likelihood / len(lengths), time.process_time() - began))
    return Runs(*map(np.array, zip(*results, strict=True)))


def repeated(plain, seconds, rng):
    """How often the likeliest is right, of plain runs drawn again until the time is used up."""
    drawn = rng.integers(len(plain.found), size=(2000, int(4 * seconds / plain.seconds.mean()) + 1))
    in_time = np.cumsum(plain.seconds[drawn], axis=1) - plain.seconds[drawn] < seconds
    best = np.where(in_time, plain.likelihoods[drawn], -np.inf).argmax(1)
    return plain.found[drawn[np.arange(len(drawn)), best]].mean()


def structure_column(evidence, symbols, lengths, count, rng):
    """For each stopping rule, the figures in the order of PUBLISHED_STRUCTURE."""
    kinds = ((evidence.motor, "em"), (evidence.detected, "em"), (evidence.detected, "em+d"))
    by_rule = [
        [run_many(each, symbols, lengths, search, rule, count, rng) for each, search in kinds]
        for rule in (STRICT, LOOSE)
    ]
    best = max(each.likelihoods.max() for _, *with_prior in by_rule for each in with_prior)
    return [
        [
            *(
                100 * share
                for share in (
                    bare.found.mean(),
                    em.found.mean(),
                    repeated(em, searched.seconds.mean(), rng),
                    searched.found.mean(),
                )
            ),
            *(100 * np.mean(each.found & (each.likelihoods > best - LOOSE)) for each in (em, searched)),
            searched.seconds.mean() / em.seconds.mean(),
        ]
        for bare, em, searched in by_rule
    ]


def pair(strict, loose):
    return f"{strict:.3g}" + ("" if loose is None else f" ({loose:.3g})")


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_recall(name, guesses, truth, names):
    recalls = [100 * np.mean(guesses[truth == action] == names.index(action)) for action in ACTIONS]
    published = PUBLISHED_RECALL.get(name, [None] * len(ACTIONS))
    print_row(
        name,
        *(f"{one:.2f}" + (f" ({other})" if other else "") for one, other in zip(recalls, published, strict=True)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    count, rng = parser.parse_args().runs, np.random.default_rng(0)
    machine = ethomata.learn(runs()[0], study=STUDY).machine
    study, names = machine.study, machine.action_names
    first, second = (observe(each, study) for each in read_recordings(runs(), study))
    encoded, to_score = (machine.features.of_tracks(each.senses, each.motors, each.lengths) for each in (first, second))
    controllers = {action.name: action.controller for action in machine.actions}
    sampler = sampled_detector(first, encoded, study, controllers, rng)
    densities = sampler.log_densities(second, to_score)
    evidence = Evidence(sampler.with_prior(second, densities), densities)
    frames = pl.DataFrame({"frame": second.frames, "id": np.array(second.ids)[second.tracks]})
    truth = frames.join(
        pl.read_parquet(DATA / "second_truth.parquet"), on=["frame", "id"], how="left", maintain_order="left"
    )["action"].to_numpy()

    print_row("% of frames detected (published)", *ACTIONS)
    print_recall("without the prior", evidence.motor.argmax(1), truth, names)
    print_recall("with the prior", evidence.detected.argmax(1), truth, names)
    ours = machine.detector.evidence(second, to_score)
    print_recall("our default, before the machine", ours.argmax(1), truth, names)
    print_recall("our default, after it", decode(machine.switching, names, second, ours).actions, truth, names)

    print()
    print_row(
        f"% of {count} runs with one state per action (loose rule)",
        *(f"{table}{of}" for table in TABLES for of in ("", ", published")),
    )
    columns = [
        structure_column(evidence, table_of(second, study.triggers, table)[1], second.lengths, count, rng)
        for table in TABLES
    ]
    for row, (name, published) in enumerate(PUBLISHED_STRUCTURE.items()):
        cells = [
            (pair(strict[row], loose[row]), pair(*theirs))
            for (strict, loose), theirs in zip(columns, published, strict=True)
        ]
        print_row(name, *(cell for both in cells for cell in both))
    for name, given in (("with", evidence), ("without", Evidence(densities, densities))):
        states = learn_switching(second, FoundActions(tuple(names), sampler, given), study, rng).states
        found = sorted(action for state in states for action in state.runs) == sorted(ACTIONS)
        print(f"Our default (no random start) {name} the prior: {'' if found else 'not '}one state per action")


if __name__ == "__main__":
    with ethomata.quiet():
        main()
