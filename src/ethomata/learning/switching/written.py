"""The states and rules that a study's [machine] table dictates."""

from collections.abc import Sequence

import numpy as np

from ethomata.errors import InputError, suggestion
from ethomata.learning.switching.draft import Draft, Exit, Node
from ethomata.learning.switching.questions import Question, named_triggers
from ethomata.machine.switching import Rule, State, Switching
from ethomata.study.schema import Study
from ethomata.world.episodes import Episodes

# Where a written rule leaves its probability to be fitted, it starts from these.
_TRIGGERED, _SPONTANEOUS, _UNWRITTEN = 0.3, 0.01, 1e-4


def written_draft(study: Study, actions: tuple[str, ...]) -> Draft:
    """The study's states, or else one for each action, with the study's rules."""
    wiring = study.machine
    states = wiring.states or dict(zip(actions, actions, strict=True))
    names, same = list(states), np.eye(len(actions))
    runs = [same[_place(action, actions, f"machine.states.{name}", "action")] for name, action in states.items()]
    written: dict[Exit, float | None] = {}
    forbidden = set()
    for number, rule in enumerate(wiring.rules, 1):
        place = f"machine.rules, rule {number}"
        source, target = (_place(name, names, place, "state") for name in (rule.source, rule.target))
        if rule.when is not None:
            if rule.when not in study.triggers:
                raise InputError(
                    f'{place}: there is no trigger "{rule.when}". {suggestion(rule.when, study.triggers)} '
                    "To use a learned trigger, copy its expression into [triggers]."
                )
            written[Exit(source, (Question("given", rule.when),), target)] = rule.probability
        elif rule.probability == 0:
            forbidden.add((source, target))
        else:
            written[Exit(source, (), target)] = rule.probability
    nodes = []
    for state, name in enumerate(names):
        if list(states.values()).count(states[name]) > 1 and not any(
            state in (way.source, way.target) for way in written
        ):
            raise InputError(
                f'machine.states.{name}: another state runs "{states[name]}" too, and no rule tells '
                "them apart. Write the rules that lead into and out of it."
            )
        fixed = dict.fromkeys(way.condition for way in written if way.source == state and way.condition)
        nodes.append(Node(name, runs[state], runs[state], tuple(fixed)))
    return Draft(actions, tuple(nodes), written, frozenset(forbidden), wiring.complete)


def _place(name: str, known: Sequence[str], place: str, kind: str) -> int:
    if name not in known:
        raise InputError(f'{place}: there is no {kind} "{name}". {suggestion(name, known)}')
    return known.index(name)


def first_guess(draft: Draft, study: Study, episodes: Episodes) -> Switching:
    """The written rules, and unless they are complete a slight chance of any other switch."""
    names, triggers = named_triggers((), study.triggers, episodes.layout)
    count = len(draft.nodes)
    guesses = {
        way: (_TRIGGERED if way.condition else _SPONTANEOUS) if chance is None else chance
        for way, chance in draft.written.items()
    }
    others = (Exit(source, (), target) for source in range(count) for target in range(count))
    guesses |= {way: _UNWRITTEN for way in others if way not in guesses and draft.allows(way)}
    rules = [
        Rule(draft.nodes[way.source].name, draft.nodes[way.target].name, names.get(way.condition), chance)
        for way, chance in guesses.items()
    ]
    states = [State(node.name, {draft.actions[node.runs.argmax()]: 1.0}) for node in draft.nodes]
    return Switching(tuple(states), tuple(rules), triggers)
