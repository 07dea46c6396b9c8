"""Whether `compare` finds a doubled rule and a group at half speed, and how often it raises a false alarm."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import ethomata
from ethomata.comparison.groups import Measured, compare_groups
from ethomata.comparison.measures import tallies_of
from ethomata.examples import foraging
from ethomata.examples.written import Steering
from ethomata.machine.segmenting import segment_recording
from ethomata.recordings.reading import read_recordings
from ethomata.simulation.runs import Simulation

DATA = Path(__file__).parents[2] / "shared" / "data" / "foraging"
GIVING_UP = ("explore", "to_base", None)


def with_doubled_rule(machine):
    rules = [
        replace(rule, probability=2 * rule.probability) if (rule.source, rule.target, rule.when) == GIVING_UP else rule
        for rule in machine.switching.rules
    ]
    return replace(machine, switching=replace(machine.switching, rules=tuple(rules)))


def at_half_speed(machine):
    def halved(law):
        def slower(sense):
            speed, turn, wobble = law(sense)
            return speed / 2, turn, wobble

        return Steering(slower)

    return replace(
        machine, actions=tuple(replace(one, controller=halved(one.controller.law)) for one in machine.actions)
    )


def recorded(machine, count, frames, rng):
    """Unlabelled tracks of fresh runs."""
    starts = [foraging.fresh_start(f"run{index}", rng) for index in range(count)]
    simulation = Simulation(machine, foraging.STUDY, starts, rng)
    return simulation.table(simulation.advance(frames)).drop("action", "state")


def measured(model, machine, count, frames, rng):
    """Each of many fresh runs, segmented and measured once."""
    for first in range(0, count, 40):
        tracks = recorded(machine, min(40, count - first), frames, rng)
        for one in read_recordings(tracks, foraging.STUDY):
            segmented = segment_recording(model.machine, one, foraging.STUDY)
            units = (f"{first}/{one.name}",) * len(segmented.episodes.ids)
            yield Measured("", "recording", units, tallies_of(model.machine, segmented, None), None)


def compared(control, treated):
    runs = [replace(one, group="control") for one in control]
    runs += [replace(one, group="treated", units=tuple(f"t{unit}" for unit in one.units)) for one in treated]
    return compare_groups(runs, "control")


def false_alarms(model, rng):
    runs = list(measured(model, foraging.true_machine(), 800, 600, rng))
    alarms = sum(bool(compared(runs[at : at + 4], runs[at + 4 : at + 8]).differences) for at in range(0, 800, 8))
    print(f"False alarms in 100 comparisons of 4 against 4 fresh runs of 600 frames: {alarms}")
    for first, second in ((2, 2), (3, 3), (4, 4), (8, 8), (3, 12), (20, 20)):
        draws = ([runs[at] for at in rng.choice(800, first + second, replace=False)] for _ in range(500))
        rate = np.mean([bool(compared(some[:first], some[first:]).differences) for some in draws])
        print(f"  {first} against {second}, drawn 500 times from those runs: {rate:.1%}")


def effects(model, rng):
    true = foraging.true_machine()
    control = list(measured(model, true, 24, 9000, rng))
    cases = (
        ("Doubled rule", with_doubled_rule(true), "explore -> to_base, otherwise"),
        ("Half speed", at_half_speed(true), "speed in explore"),
    )
    for title, machine, name in cases:
        treated = list(measured(model, machine, 24, 9000, rng))
        groups = {"control": recorded(true, 6, 9000, rng), "treated": recorded(machine, 6, 9000, rng)}
        print(f"\n{title}, in runs of 9,000 frames\n{model.compare(groups)}")
        for size in (3, 4, 6, 8):
            draws = (
                compared(*([runs[at] for at in rng.permutation(24)[:size]] for runs in (control, treated)))
                for _ in range(200)
            )
            rate = np.mean([name in [each.measure.name for each in draw.differences] for draw in draws])
            print(f'  "{name}" found with {size} a group, drawn 200 times from 24: {rate:.0%}')


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("effects", "null"))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with ethomata.quiet():
        model = ethomata.learn(DATA / "first.parquet", study=DATA / "study.toml")
        for name, part in (("effects", effects), ("null", false_alarms)):
            if arguments.only in (None, name):
                part(model, np.random.default_rng(arguments.seed))


if __name__ == "__main__":
    main()
