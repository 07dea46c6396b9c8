"""From a question to the conditions that answer it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ethomata.arrays import Floats
from ethomata.errors import InputError
from ethomata.evaluation.behaviour import as_tracked, recorded
from ethomata.evaluation.clips import between
from ethomata.evaluation.experiments.results import Experiment, summarised
from ethomata.evaluation.experiments.running import (
    TIME_TO_DELIVERIES,
    Condition,
    Means,
    Runs,
    Team,
    run_condition,
)
from ethomata.machine.machine import Machine
from ethomata.recordings.recording import Tracks
from ethomata.simulation.altering import altered
from ethomata.simulation.regrouping import among_recorded, regrouped
from ethomata.simulation.starts import MAX_THINGS, Start, lacking, scattered, start_of
from ethomata.spreading import Cluster
from ethomata.study.schema import Study
from ethomata.world.walls import Walls

CONTROL, CHANGED, RIVAL, REAL = "control", "changed", "rival", "real"


@dataclass(frozen=True)
class Question:
    """What to change, and how to run. With no recordings, `agents` and `objects` also set up the control."""

    world: Study
    frames: int
    replicates: int
    agents: int | None = None
    objects: Mapping[str, int] = field(default_factory=dict)
    knock_out: Sequence[str] = ()
    rules: Mapping[str, float | str] = field(default_factory=dict)
    replace: str | None = None
    rival: Machine | None = None
    rivals: int | None = None
    deliveries: int | None = None
    control: bool = True
    tracks: bool = False


def answered(
    machine: Machine, recordings: Sequence[Tracks], question: Question, rng: np.random.Generator, cluster: Cluster
) -> Experiment:
    """The control is the machine as it is, in its own world; or the real agent, where one is replaced."""
    for_control, for_changed, for_intervals = rng.spawn(3)
    team = Team(CHANGED, altered(machine, question.knock_out, question.rules), slice(None))
    groups: dict[str, Mapping[str, Floats]] = {}
    changes = [*_changes_of_world(machine, bool(recordings), question), *team.altered.changes]
    frames, control = question.frames, None
    if question.replace is not None:
        changed, groups[REAL], frames = _among_real(team, recordings[0], question, for_changed)
        changes.insert(0, f'the model in the place of "{question.replace}", among the others as recorded')
    else:
        changed = Condition(question.world, _starts(recordings, question, for_changed), [team])
        if question.rival:
            changed, rivals = _with_rival(changed, question.rival, question.rivals)
            changes.append(f"a rival model in {rivals} of the agents")
        own = replace(question, world=machine.study)
        own = replace(own, agents=None, objects={}) if recordings else own
        unchanged = Team(CONTROL, altered(machine, (), {}), slice(None))
        if question.control or not changes:
            control = Condition(machine.study, _starts(recordings, own, for_control), [unchanged])
    conditions = [one for one in (control, changed if changes else None) if one]
    for condition in conditions:
        _check_size(condition, question.deliveries)
    found: list[Runs] = [
        run_condition(
            one,
            frames,
            question.deliveries,
            question.tracks and one is conditions[-1],
            for_control if one is control else for_changed,
            cluster,
        )
        for one in conditions
    ]
    for runs in found:
        groups |= runs.outcomes
    warnings = [warning for runs in found for warning in runs.warnings] + _cautions(groups, question)
    warnings += [warning for one in conditions for warning in _misplaced(recordings, one)]
    warnings += lacking(question.world, changed.starts, question.objects)
    start = "the first frame of the recordings" if recordings else "random places"
    made = f"{question.replicates} runs" if question.replicates > 1 else "One run"
    setting = f"{made} of {frames:,} frames for each condition, from {start}."
    return Experiment(setting, tuple(changes), *summarised(groups, for_intervals), tuple(warnings), found[-1].tracks)


def _changes_of_world(machine: Machine, recorded_start: bool, question: Question) -> list[str]:
    parts = ("arena", "agent", "places", "objects")
    changes = [f"the study's {part}" for part in parts if getattr(question.world, part) != getattr(machine.study, part)]
    if recorded_start:
        counts = {
            "agents": question.agents,
            **{f"of {kind}": count for kind, count in question.objects.items()},
        }
        changes += [f"{count} {what}" for what, count in counts.items() if count is not None]
    return changes


def _starts(recordings: Sequence[Tracks], question: Question, rng: np.random.Generator) -> list[Start]:
    """The recordings take turns. Whatever is placed at random is placed afresh in each run."""
    world, agents, starts = question.world, question.agents, []
    firsts = [start_of(tracks, world, rng) for tracks in recordings]
    if question.replicates * (agents or 1) > MAX_THINGS:
        raise _too_many()
    for run in range(question.replicates):
        start = firsts[run % len(firsts)] if firsts else None
        if start and agents is not None:
            start = regrouped(start, agents, world, rng)
        if not start or question.objects:
            start = scattered(world, rng, None if start else agents, question.objects, start)
        starts.append(start)
    return starts


def _with_rival(condition: Condition, rival: Machine, rivals: int | None) -> tuple[Condition, int]:
    """The rival takes the last agents of each start."""
    fewest = min(len(start.ids) for start in condition.starts)
    rivals = fewest // 2 if rivals is None else rivals
    if not 0 < rivals < fewest:
        raise InputError(f"{rivals} rivals among {fewest} agents leave one model out. Give each an agent or more.")
    teams = [
        replace(condition.teams[0], members=slice(-rivals)),
        Team(RIVAL, altered(rival, (), {}), slice(-rivals, None)),
    ]
    return replace(condition, teams=teams), rivals


def _among_real(
    team: Team, tracks: Tracks, question: Question, rng: np.random.Generator
) -> tuple[Condition, dict[str, Floats], int]:
    """The condition, the outcomes of the agent that is replaced, and the frames that there are."""
    assert question.replace is not None
    start, poses, first = among_recorded(tracks, question.replace, question.frames, question.world, rng)
    frames, agents = poses.shape[:2]
    by_track = poses.transpose(1, 0, 2).reshape(-1, 3).copy()
    as_tracked(by_track, np.full(agents, frames))
    replayed = by_track.reshape(agents, frames, 3).transpose(1, 0, 2)[:, 1:]
    real = recorded(between(tracks, first, first + frames - 1), question.world, team.altered.machine.layout)
    means = Means(1)
    means.add(real, (np.array(real.episodes.ids) == question.replace)[real.episodes.tracks])
    condition = Condition(question.world, [start] * question.replicates, [replace(team, members=slice(1))], replayed)
    return condition, means.values(), frames


def _too_many() -> InputError:
    return InputError(f"All the runs together may hold {MAX_THINGS:,} agents. Ask for fewer agents or replicates.")


def _check_size(condition: Condition, deliveries: int | None) -> None:
    if sum(len(start.ids) for start in condition.starts) > MAX_THINGS:
        raise _too_many()
    kinds = [name for name, kind in condition.study.objects.items() if kind.deliver_to]
    most = max(sum(len(one.objects.get(kind, ())) for kind in kinds) + one.carrying.sum() for one in condition.starts)
    if deliveries and deliveries > most:
        raise InputError(
            f"deliveries: there are only {most:.0f} objects that can be delivered, not {deliveries}. "
            "Ask for fewer, or give more objects of a kind that has deliver_to in the study."
        )


def _misplaced(recordings: Sequence[Tracks], condition: Condition) -> list[str]:
    walls = Walls.of(condition.study.arena)
    return [
        f"{condition.teams[0].name}: most agents of {tracks.name} start outside its arena, and were "
        "moved inside. To place them at random, give a number of agents and no start."
        for tracks in recordings[:1]
        if walls.free(tracks.table.select("x", "y").drop_nans().to_numpy()).mean() < 0.5
    ]


def _cautions(groups: Mapping[str, Mapping[str, Floats]], question: Question) -> list[str]:
    cautions = [
        f"{group}: {late} of {question.replicates} runs ended before {question.deliveries} deliveries. "
        "Give more frames."
        for group, outcomes in groups.items()
        if (late := int(np.isinf(outcomes.get(TIME_TO_DELIVERIES, 0)).sum())) and group != RIVAL
    ]
    if question.world.senses.columns:
        cautions.append("The study's sense columns are replayed as recorded, and unknown to newly placed agents.")
    if question.replace is not None and question.world.objects:
        cautions.append("Replayed agents move no objects.")
    if question.rival and question.world.objects:
        cautions.append("Deliveries are those of both models together.")
    return cautions
