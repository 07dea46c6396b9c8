"""The machine as the page tells of it. States, actions and rules refer to each other by index."""

from dataclasses import asdict
from typing import Any

from ethomata.exporting.colours import action_colours
from ethomata.exporting.graph import boxes_of
from ethomata.machine.machine import Machine
from ethomata.machine.wording import rule_in_words


def overview_of(machine: Machine) -> dict[str, Any]:
    switching, training, fps = machine.switching, machine.training, machine.study.fps
    colours, states, idle = (
        action_colours(machine.action_names),
        switching.state_names,
        switching.idle_triggers,
    )
    words = [rule_in_words(rule, switching, fps) for rule in switching.rules]
    return {
        "fps": fps,
        "spatial": machine.layout.spatial,
        "converged": switching.converged,
        "actions": [
            {"name": action.name, "colour": colours[action.name], "description": action.description}
            for action in machine.actions
        ],
        "states": [
            {"name": state.name, "share": state.share, "runs": list(state.runs), "action": box.action}
            for state, box in zip(switching.states, boxes_of(machine), strict=True)
        ],
        "rules": [
            asdict(rule)
            | {
                "source": states.index(rule.source),
                "target": states.index(rule.target),
                "words": sentence,
                "condition": sentence.rpartition(f", go to {rule.target} ")[0],
                "pace": sentence.rpartition(f", go to {rule.target} ")[2],
            }
            for rule, sentence in zip(switching.rules, words, strict=True)
        ],
        "triggers": [
            {"name": name, "source": source, "idle": name in idle} for name, source in switching.triggers.items()
        ],
        "training": {
            "call": training.call,
            "version": training.version,
            "seed": training.seed,
            "frames": training.frames,
            "labelled": training.labelled_frames,
        },
    }
