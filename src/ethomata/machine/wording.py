"""A machine's switching in words, and as JSON."""

import math
from dataclasses import asdict
from typing import Any

from ethomata.machine.switching import Rule, State, Switching, Threshold
from ethomata.study.expressions import Comparison, Sense, parse, senses_of

_TIME = Sense("time_in_state")
_MOST_TARGETS = 3


def describe(switching: Switching, fps: float | None) -> str:
    """Each state with its rules in the order in which they are tried, then what the triggers mean."""
    draws: dict[tuple[str, str | None], list[Rule]] = {}
    for rule in switching.rules:
        draws.setdefault((rule.source, rule.when), []).append(rule)
    words = {key: _draw_in_words(rules, switching, fps) for key, rules in draws.items()}
    width = min(max(map(len, words.values()), default=0), 76)
    lines = []
    for state in switching.states:
        own = [f"  {words[key]:{width}}  {_support(draws[key])}" for key in draws if key[0] == state.name]
        lines += [_heading(state), *map(str.rstrip, own or ["  never seen to end"])]
    idle = switching.idle_triggers
    listed = {
        name: source for name, source in switching.triggers.items() if name not in idle and _timing(source, fps) is None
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
    return _draw_in_words([rule], switching, fps)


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


def _draw_in_words(rules: list[Rule], switching: Switching, fps: float | None) -> str:
    """The rules of one state on one trigger."""
    condition, total = _condition(rules[0], switching, fps), sum(rule.probability for rule in rules)
    if total == 0:
        return f"{condition}, stay"
    if total >= 0.95:
        pace = "at once"
    elif total >= 0.2:
        pace = f"with chance {total:.2f} a frame"
    else:
        pace = f"once in {_duration(1 / total, fps)} ({total:.2g} a frame)"
    ranked = sorted((rule for rule in rules if rule.probability), key=lambda rule: -rule.probability)
    if len(ranked) == 1:
        return f"{condition}, go to {ranked[0].target} {pace}"
    named = [rule for rule in ranked[:_MOST_TARGETS] if rule.probability >= 0.01 * total]
    targets = [f"{rule.target} ({rule.probability / total:.0%})" for rule in named]
    if rest := ranked[len(named) :]:
        share = sum(rule.probability for rule in rest) / total
        targets.append(f"{rest[0].target if len(rest) == 1 else f'{len(rest)} others'} ({100 * share:.2g}%)")
    return f"{condition}, go to {' or '.join(targets)} {pace}"


def _condition(rule: Rule, switching: Switching, fps: float | None) -> str:
    if rule.when is None:
        alone = all(other.when is None for other in switching.rules if other.source == rule.source)
        return "at any time" if alone else "otherwise"
    return _timing(switching.triggers[rule.when], fps) or f"when {rule.when}"


def _support(rules: list[Rule]) -> str:
    if all(rule.assumed for rule in rules):
        return "[assumed, so that agents cannot get stuck]"
    first, notes = rules[0], ["pinned"] if any(rule.pinned for rule in rules) else []
    if first.chances:
        notes.append(f"{sum(rule.count for rule in rules):.0f} of {first.chances:.0f} frames")
    if first.interval and len(rules) == 1:
        notes.append(f"{first.interval[0]:.2g} to {first.interval[1]:.2g}")
    return f"[{'; '.join(notes)}]" if notes else ""


def _intervals(thresholds: list[Threshold], senses: int) -> str:
    parts = [
        f"{each.sense + ' ' if senses > 1 else ''}{each.interval[0]:.4g} to {each.interval[1]:.4g}"
        for each in thresholds
    ]
    return f"  [learned; {', '.join(parts)}]" if parts else ""


def _timing(source: str, fps: float | None) -> str | None:
    """Words for a trigger that asks only about the time in state."""
    match parse(source):
        case Comparison(left, operator, float(limit)) if left == _TIME and operator not in ("==", "!="):
            frames = math.ceil(limit) if operator in (">=", "<") else math.floor(limit) + 1
            return f"{'after' if operator[0] == '>' else 'before'} {_duration(frames, fps)}"
    return None


def _duration(frames: float, fps: float | None) -> str:
    amount, unit = (frames / fps, "s") if fps else (round(frames), "frame" if frames < 1.5 else "frames")
    return f"{amount:.0f} {unit}" if amount >= 10 else f"{amount:.2g} {unit}"
