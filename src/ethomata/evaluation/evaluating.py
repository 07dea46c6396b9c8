"""Run a machine beside recordings, and judge it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ethomata.arrays import Bools, Ints
from ethomata.errors import InputError, listing
from ethomata.evaluation.behaviour import Behaviour, pooled, recorded, simulated
from ethomata.evaluation.blinding import scrambler
from ethomata.evaluation.clips import MOST_STEPS, Clip, Clips
from ethomata.evaluation.forecasts import command_forecasts, position_forecasts
from ethomata.evaluation.judging import Sides, judged
from ethomata.evaluation.labels import LabelScores, score_labels
from ethomata.evaluation.measures import first_part
from ethomata.evaluation.results import Evaluation
from ethomata.machine.machine import Machine
from ethomata.machine.segmenting import segment_episodes
from ethomata.machine.training import fingerprint
from ethomata.progress import steps
from ethomata.recordings.recording import Recording, Tracks
from ethomata.simulation.logs import run_on_inputs
from ethomata.simulation.runs import Role, Simulation
from ethomata.simulation.starts import start_of
from ethomata.study.schema import Study
from ethomata.threads import own_threads_only
from ethomata.world.episodes import Episodes
from ethomata.world.observing import observe

_MOST_REPEATS = 16
_FEWEST_FRAMES = 10
_STRETCHES = 8
_UNLIKE_CROWD = 1.25


def evaluate_machine(
    machine: Machine, recordings: Iterable[Recording], study: Study, rng: np.random.Generator
) -> Evaluation:
    """Recordings are read one at a time. Labels are scored on all; the runs are of a bounded sample."""
    sample, frames = Clips(rng), 0
    names: dict[bool, list[str]] = {True: [], False: []}
    scores: LabelScores | None = None
    with own_threads_only():
        for recording in steps(recordings, "Reading"):
            episodes = observe(recording, study, machine.layout)
            names[fingerprint(episodes) in machine.training.fingerprints.values()].append(recording.name)
            frames += len(recording.table)
            sample.add(recording)
            if episodes.label_names and machine.detector:
                own = _label_scores(machine, episodes)
                scores = scores + own if scores else own
        clips = sample.kept()
        if max((clip.frames for clip in clips), default=0) < _FEWEST_FRAMES:
            raise InputError(f"No recording lasts {_FEWEST_FRAMES} frames. Give longer ones to evaluate on.")
        real = _detected(machine, pooled([recorded(clip.recording, study, machine.layout) for clip in clips]))
        repeats = min(max(round(MOST_STEPS / sum(clip.steps for clip in clips)), 1), _MOST_REPEATS)
        if machine.layout.spatial:
            jobs = (None, repeats), (scrambler(real.episodes, rng), -(-repeats // 3))
            model, blind = (
                _run_tracks(Role(machine, slice(None), mislead), study, clips, count, rng)
                for mislead, count in steps(jobs, "Running the model and a blind one")
            )
            forecasts = position_forecasts(machine, study, clips, real, rng)
        else:
            model, blind = _run_logs(machine, pooled([real] * repeats), rng)
            forecasts = command_forecasts(machine, real, rng)
        parts, in_first = _parts(clips, real)
        measures = judged(Sides(real, model, blind), in_first, machine.action_names)
    return Evaluation(
        spatial=machine.layout.spatial,
        seen=tuple(names[True]),
        unseen=tuple(names[False]),
        frames=frames,
        compared_frames=sum(len(clip.recording.table) for clip in clips),
        simulated_frames=len(model.actions),
        parts=parts,
        measures=measures,
        forecasts=forecasts,
        labels=scores,
        notes=_notes(machine, study, scores, len(model.actions) / repeats / len(real.actions)),
    )


def _label_codes(episodes: Episodes, names: Sequence[str]) -> Ints:
    """Each row's label as its place in `names`, or -1."""
    codes = [names.index(name) if name in names else -1 for name in episodes.label_names]
    return np.array([*codes, -1])[episodes.labels]


def _label_scores(machine: Machine, episodes: Episodes) -> LabelScores:
    names = list(dict.fromkeys([*machine.action_names, *episodes.label_names]))
    detected = segment_episodes(machine, episodes).decoded.actions
    return score_labels(_label_codes(episodes, names), detected, episodes.lengths, names)


def _detected(machine: Machine, behaviour: Behaviour) -> Behaviour:
    """With its actions as the machine detects them. Labels stand in where only they can tell."""
    episodes = behaviour.episodes
    labels = _label_codes(episodes, machine.action_names)
    if machine.detector is None:
        return replace(behaviour, actions=labels)
    decoded = segment_episodes(machine, episodes).decoded
    actions = decoded.actions if machine.layout.motors else np.where(labels >= 0, labels, decoded.actions)
    return replace(behaviour, actions=actions, states=decoded.states)


def _run_tracks(role: Role, study: Study, clips: Sequence[Clip], repeats: int, rng: np.random.Generator) -> Behaviour:
    """Clips of about one length run side by side."""
    machine, lengths = role.machine, np.array([clip.frames for clip in clips])
    tracks = [clip.recording for clip in clips if isinstance(clip.recording, Tracks)]
    starts = [start_of(one, study, rng) for one in tracks]
    headed = np.array(["heading" in one.table and one.table["heading"].is_finite().any() for one in tracks])
    batches, parts = np.log2(lengths.max() / lengths).astype(np.int64), []
    for batch in np.unique(batches):
        chosen = np.tile(np.flatnonzero(batches == batch), repeats)
        simulation = Simulation(machine, study, [starts[index] for index in chosen], rng, [role])
        trace = simulation.advance(lengths[chosen].max(), keep_senses=True)
        parts.append(simulated(simulation, trace, lengths[chosen], headed[chosen]))
    # Detection loses the shortest bouts, so both sides go through it, unless it needs a posture.
    detectable = machine.detector and not machine.layout.posture
    return _detected(machine, pooled(parts)) if detectable else pooled(parts)


def _run_logs(machine: Machine, real: Behaviour, rng: np.random.Generator) -> tuple[Behaviour, Behaviour]:
    scrambled = real.episodes.senses.copy()
    scrambler(real.episodes, rng)(scrambled)

    def run(episodes: Episodes) -> Behaviour:
        motors, states, actions = run_on_inputs(machine, episodes, rng)
        return Behaviour(replace(episodes, motors=motors), real.poses, actions, states)

    return run(real.episodes), run(replace(real.episodes, senses=scrambled))


def _parts(clips: Sequence[Clip], real: Behaviour) -> tuple[str, Bools]:
    """How the real data are parted in two, and by row the first part of each way of doing so.

    Halves also differ by any trend in time, which a model is meant to follow. Alternate stretches do not.
    """
    places, frames = np.array([clip.place for clip in clips])[real.runs], real.episodes.frames
    first = first_part(places, frames)
    if np.ptp(places):
        return "every other recording with the rest", first[None]
    woven = (frames - frames.min()) * _STRETCHES // (np.ptp(frames) + 1) % 2 == 0
    return "the first half of the recording with the second", np.array([first, woven])


def _notes(machine: Machine, study: Study, scores: LabelScores | None, crowding: float) -> tuple[str, ...]:
    notes = []
    if not 1 / _UNLIKE_CROWD < crowding < _UNLIKE_CROWD:
        notes.append(
            f"Agents come and go in the recordings, but not in a run, which had {crowding:.2g} times as many. "
            "Expect the social measures to differ."
        )
    if machine.layout.spatial and study.senses.columns:
        notes.append("The study's sense columns cannot be simulated, and were replayed as recorded.")
    if scores and (strange := [name for name in scores.names if name not in machine.action_names]):
        notes.append(f"The model has no action for the labels {listing(strange)}, so they cannot be detected.")
    return tuple(notes)
