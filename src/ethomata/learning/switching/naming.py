"""Names and an order for the states that do not depend on how they were found."""

from dataclasses import replace

import numpy as np

from ethomata.arrays import Floats
from ethomata.learning.switching.questions import unused_name
from ethomata.machine.switching import Switching


def in_order(switching: Switching, plan: bool) -> Switching:
    """From the commonest state, or a plan's first, follow the commonest switch to a state not yet listed."""
    states, flows = switching.states, _flows(switching)
    shares = np.array([state.share for state in states])
    order = [int(np.argmax([state.starts for state in states] + 1e-6 * shares if plan else shares))]
    while left := [state for state in range(len(states)) if state not in order]:
        latest = next((state for state in reversed(order) if flows[state, left].any()), None)
        order.append(left[int(np.argmax(shares[left] if latest is None else flows[latest, left]))])
    names = [states[state].name for state in order]
    rules = sorted(switching.rules, key=lambda rule: names.index(rule.source))
    return replace(switching, states=tuple(states[state] for state in order), rules=tuple(rules))


def renamed(switching: Switching) -> Switching:
    """A state takes its action's name. Twins say what they come before or after, or are numbered."""
    actions = [next(iter(state.runs)) for state in switching.states]
    flows, names = _flows(switching), list(actions)
    for action in dict.fromkeys(actions):
        twins = [state for state, other in enumerate(actions) if other == action]
        if len(twins) == 1:
            continue
        before = [f"before_{actions[row.argmax()]}" if row.any() else "at_end" for row in flows[twins]]
        after = [f"after_{actions[row.argmax()]}" if row.any() else "at_start" for row in flows.T[twins]]
        numbers = [str(number + 1) for number in range(len(twins))]
        telling = (each for each in (before, after) if len(set(each)) == len(twins))
        # Names that are phrases, as discovered ones are, would not read well strung together.
        endings = next((each for each in telling if " " not in action + "".join(each)), numbers)
        for state, ending in zip(twins, endings, strict=True):
            names[state] = unused_name(f"{action} #{ending}" if " " in action else f"{action}_{ending}", names)
    new = dict(zip(switching.state_names, names, strict=True))
    return replace(
        switching,
        states=tuple(replace(state, name=new[state.name]) for state in switching.states),
        rules=tuple(replace(rule, source=new[rule.source], target=new[rule.target]) for rule in switching.rules),
    )


def _flows(switching: Switching) -> Floats:
    """The count of switches from each state to each."""
    names = switching.state_names
    flows = np.zeros((len(names), len(names)))
    for rule in switching.rules:
        flows[names.index(rule.source), names.index(rule.target)] += rule.count
    return flows
