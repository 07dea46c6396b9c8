"""A machine's switching in words, and as JSON."""

import math
from dataclasses import asdict
from typing import Any

from ethomata.machine.switching import Rule, State, Switching, Threshold
from ethomata.study.expressions import Comparison, Sense, parse, senses_of

_TIME = Sense("time_in_state")


def describe(switching: Switching, fps: float | None) -> str:
    """Each state with its rules in the order in which they are tried, then what the triggers mean."""
    words = {rule: rule_in_words(rule, switching, fps) for rule in switching.rules}
    width = min(max(map(len, words.values()), default=0), 72)
    lines = []
    for state in switching.states:
        rules = [rule for rule in switching.rules if rule.source == state.name]
        lines.append(_heading(state))
        lines += [f"  {words[rule]:{width}}  {_support(rule)}".rstrip() for rule in rules]
        lines += [] if rules else ["  never seen to end"]
    idle = switching.idle_triggers
    listed = {
        name: source
        for name, source in switching.triggers.items()
        if name not in idle and _least_time(source) is None
    }
    if listed:
        width = max(map(len, listed))
        lines += ["", "Triggers"]
        for name, source in listed.items():
            learned = [threshold for threshold in switching.thresholds if threshold.trigger == name]
            lines.append(f"  {name:{width}}  {source}{_intervals(learned, len(senses_of(parse(source))))}")
    if idle:
        lines += ["", f"Triggers that explain no switch: {', '.join(idle)}"]
    if not switching.converged:
        lines += ["", "The fit had not converged when it stopped."]
    return "\n".join(lines)


def rule_in_words(rule: Rule, switching: Switching, fps: float | None) -> str:
    """Such as "when bumped, go to explore at once". The state that it leaves is not named."""
    if rule.when is None:
        alone = all(other.when is None for other in switching.rules if other.source == rule.source)
        condition = "at any time" if alone else "otherwise"
    elif (frames := _least_time(switching.triggers[rule.when])) is not None:
        condition = f"after {_duration(frames, fps)}"
    else:
        condition = f"when {rule.when}"
    if rule.probability == 0:
        return f"{condition}, never go to {rule.target}"
    if rule.probability >= 0.95:
        pace = "at once"
    elif rule.probability >= 0.2:
        pace = f"with chance {rule.probability:.2f} a frame"
    else:
        pace = f"once in {_duration(1 / rule.probability, fps)} ({rule.probability:.2g} a frame)"
    return f"{condition}, go to {rule.target} {pace}"


def as_json(switching: Switching) -> dict[str, Any]:
    return {
        "states": [
            {
                "name": state.name,
                "actions": dict(state.mixing or state.runs),
                "runs": dict(state.runs),
                "share": state.share,
            }
            for state in switching.states
        ],
        "triggers": dict(switching.triggers),
        "rules": [
            {
                "from": rule.source,
                "to": rule.target,
                "when": rule.when,
                "probability": rule.probability,
                "count": rule.count,
                "chances": rule.chances,
                "interval": rule.interval and list(rule.interval),
                "pinned": rule.pinned,
                "assumed": rule.assumed,
            }
            for rule in switching.rules
        ],
        "thresholds": [asdict(each) | {"interval": list(each.interval)} for each in switching.thresholds],
        "idle_triggers": switching.idle_triggers,
        "memories": [asdict(memory) for memory in switching.memories],
        "log_likelihood": switching.log_likelihood,
        "converged": switching.converged,
    }


def _heading(state: State) -> str:
    notes = [f"{state.share:.1%} of the time"] if state.frames else []
    if list(state.runs) != [state.name]:
        parts = [name if weight == 1 else f"{name} {weight:.0%}" for name, weight in state.runs.items()]
        notes.insert(0, f"runs {', '.join(parts)}")
    return f"{state.name} ({'; '.join(notes)})" if notes else state.name


def _support(rule: Rule) -> str:
    if rule.assumed:
        return "[assumed, so that agents cannot get stuck]"
    if not rule.chances:
        return "[pinned]" if rule.pinned else ""
    seen = f"{rule.count:.0f} of {rule.chances:.0f} frames"
    if rule.pinned:
        return f"[pinned; {seen}]"
    return f"[{seen}; {rule.interval[0]:.2g} to {rule.interval[1]:.2g}]" if rule.interval else f"[{seen}]"


def _intervals(thresholds: list[Threshold], senses: int) -> str:
    parts = [
        f"{each.sense + ' ' if senses > 1 else ''}{each.interval[0]:.4g} to {each.interval[1]:.4g}"
        for each in thresholds
    ]
    return f"  [learned; {', '.join(parts)}]" if parts else ""


def _least_time(source: str) -> int | None:
    """The frames after which a trigger holds, if it asks nothing else."""
    match parse(source):
        case Comparison(left, ">=" | ">" as operator, float(frames)) if left == _TIME:
            return math.ceil(frames) if operator == ">=" else math.floor(frames) + 1
    return None


def _duration(frames: float, fps: float | None) -> str:
    amount, unit = (frames / fps, "s") if fps else (round(frames), "frame" if frames < 1.5 else "frames")
    return f"{amount:.0f} {unit}" if amount >= 10 else f"{amount:.2g} {unit}"
