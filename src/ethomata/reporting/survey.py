"""Look at recordings one at a time, and keep only what the page shows."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from ethomata.evaluation.behaviour import recorded
from ethomata.machine.machine import Machine
from ethomata.machine.segmenting import segment_episodes
from ethomata.pages.geometry import world_of
from ethomata.recordings.recording import Recording
from ethomata.reporting.clips import Clip, Watched, opening_clip, shown_channels
from ethomata.reporting.curves import Curves
from ethomata.reporting.ethogram import Ethogram
from ethomata.reporting.firing import entering_rules
from ethomata.reporting.portraits import Portrait
from ethomata.reporting.twins import playable
from ethomata.study.schema import Study

_MOST_OPENINGS, _OPENING_ROOM = 6, 36_000


class Survey:
    def __init__(self, machine: Machine, study: Study, rng: np.random.Generator) -> None:
        self._machine, self._study, self._rng = machine, study, rng
        self._channels = shown_channels(machine)
        self._portraits = [Portrait(action, len(machine.actions), self._channels, rng) for action in machine.actions]
        self._ethogram, self._curves = Ethogram(len(machine.actions)), Curves(machine)
        self._openings: list[Clip] = []
        self._totals: Counter[str] = Counter()

    def add(self, recording: Recording) -> None:
        machine = self._machine
        behaviour = recorded(recording, self._study, machine.layout)
        episodes = behaviour.episodes
        states, actions, probability, _ = segment_episodes(machine, episodes).decoded
        behaviour = replace(behaviour, actions=actions, states=states)
        watched = Watched(recording, behaviour, entering_rules(machine.switching, episodes, states), probability)
        self._totals.update(recordings=1, agents=len(set(episodes.ids)), frames=len(recording.table))
        self._ethogram.add(watched)
        self._curves.add(behaviour)
        starts, lengths = episodes.runs(actions)
        for action, portrait in enumerate(self._portraits):
            own = actions[starts] == action
            portrait.add(watched, starts[own], lengths[own])
        if len(self._openings) < _MOST_OPENINGS and (clip := opening_clip(watched, _OPENING_ROOM, self._channels)):
            self._openings.append(clip)

    def summary(self) -> dict[str, Any]:
        """Runs the machine beside each clip."""
        setting = self._machine, self._study
        examples = [example for portrait in self._portraits for example in portrait.examples]
        clips = iter(playable(*setting, [example.clip for example in examples], self._rng))
        layout = self._machine.layout
        columns = (*layout.senses, *layout.motors)
        return {
            "world": world_of(self._study, np.empty((0, 2))),
            "totals": dict(self._totals),
            "channels": [
                {
                    "key": at,
                    "name": columns[at].name,
                    "levels": columns[at].levels,
                    "output": at >= len(layout.senses),
                }
                for at in self._channels
            ],
            "allChannels": len(columns),
            "openings": playable(*setting, self._openings, self._rng),
            "ethogram": self._ethogram.strips,
            "portraits": [
                portrait.summary()
                | {
                    "examples": [
                        {"start": one.start, "frames": one.frames, "clip": next(clips)} for one in portrait.examples
                    ]
                }
                for portrait in self._portraits
            ],
            "curves": self._curves.summary(),
        }
