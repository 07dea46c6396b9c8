"""Remove the rules that the evidence can do without.

A path holds decoding errors, and a rule counted from them supports them in the next path. So a doubtful rule
is judged by the likelihood over all paths, with and without it. The motors must agree, because a detector
that sees the senses can invent the very rule that it then supports.
"""

from dataclasses import replace

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.learning.switching.draft import Draft, Exit
from ethomata.learning.switching.history import History, spread_out
from ethomata.learning.switching.trials import MARGIN, Trial
from ethomata.machine.detection import Evidence
from ethomata.machine.tables import rule_places

# A rule is in doubt below both this share of its state's exits and this count.
_RARE_SHARE, _RARE_COUNT = 0.25, 40
_STRAY_SHARE, _MOST_EVENTS = 0.03, 16
_RULE_PRICE, _TRIGGER_PRICE = 5.0, 2.0
_SHIELDING = 0.1


def pruned(draft: Draft, history: History, evidence: Evidence, labelled: Bools) -> History:
    """The path mended around the rare rules that do not pay their way. What labels show is kept."""
    if labelled.all():
        return history
    trial, path = Trial(draft, history), history.path.copy()
    made, chances = trial.made, trial.tables.chances
    places, dropped = rule_places(made.switching, trial.tables), []
    kinds = [evidence.motor] if evidence.motor is evidence.detected else [evidence.motor, evidence.detected]
    for index in np.argsort(made.fired.sum(1), kind="stable"):
        way = made.exits[index]
        if way in draft.written or not _in_doubt(trial, history, index):
            continue
        events = _firings(trial, history, way)
        if not len(events) or (labelled[events] & labelled[events - 1]).any():
            continue
        without, sample = _handed_on(chances, *places[:, index]), spread_out(events, _MOST_EVENTS)
        # Away from its firings a rule only costs: about 1 for each time that it was expected to fire.
        least = (_price(draft, made.exits, way) + len(events)) * len(sample) / len(events)
        for kind in kinds:
            excerpt = trial.around(sample, kind)
            if excerpt.log_likelihood(chances) - excerpt.log_likelihood(without) < least:
                excerpt, chances = trial.around(events, kind), without
                best = excerpt.best_path(chances)
                path[excerpt.rows] = np.where(best == history.path[excerpt.rows], path[excerpt.rows], best)
                dropped.append(way)
                break
    if not dropped:
        return history
    mended = History(history.setting, path, history.states)
    # Mending may only move a dropped rule's switch, which must not come back as another rule.
    kept = [_firings(trial, mended, way) for way in made.exits if way not in dropped]
    switches = np.flatnonzero(path != mended.before)
    return mended.without(np.setdiff1d(switches, np.concatenate([switches[:0], *kept])))


def _price(draft: Draft, exits: list[Exit], way: Exit) -> float:
    """A second way to one target, on a trigger that was searched for, pays for that search too."""
    second = sum((other.source, other.target) == (way.source, way.target) for other in exits) > 1
    return _RULE_PRICE * (1 + (second and way.condition in draft.nodes[way.source].learned))


def _in_doubt(trial: Trial, history: History, index: int) -> bool:
    way, count = trial.made.exits[index], trial.made.fired[index].sum()
    exits = history.cases(way.source).exits
    # A trial leaves time unknown, so it cannot tell which of a timed state's ways to one target is needed.
    timed = any(each.timed for condition in trial.made.tried(way.source) for each in condition)
    if timed and np.count_nonzero(trial.tables.chances[way.source, :, way.target]) > 1:
        return bool(count <= min(_RARE_COUNT, _STRAY_SHARE * exits))
    return bool(count <= min(_RARE_COUNT, max(_RARE_SHARE * exits, 3)))


def _firings(trial: Trial, history: History, way: Exit) -> Ints:
    cases, tried = history.cases(way.source), trial.made.tried(way.source)
    switches = cases.where(cases.targets == way.target)
    return switches.rows[switches.ranks(tried) == (*tried, ()).index(way.condition)]


def _handed_on(chances: Floats, source: int, rank: int, target: int) -> Floats:
    """Without one rule. Its chance goes to the state's other targets, by which its firings may have gone."""
    without = chances.copy()
    heirs = (chances[source].max(0) > 0) & ~np.isin(np.arange(len(chances)), [source, target])
    heirs[source] = not heirs.any() or chances[source, rank, source] < 0.5
    without[source, rank, heirs] += without[source, rank, target] / heirs.sum()
    without[source, rank, target] = 0
    return without


def confirmed(draft: Draft, history: History, motor: Floats) -> Draft:
    """Without the learned thresholds that do not make the motors likelier."""
    trial = Trial(draft, history)
    for state, node in enumerate(draft.nodes):
        tried, cases = trial.made.tried(state), history.cases(state)
        sensed = [each for each in tried if any(part.kind != "given" and not part.timed for part in each)]
        if not sensed or not cases.exits:
            continue
        counts = cases.counts(tried).sum(0)
        excerpt = trial.around(cases.rows[cases.leaves | (np.arange(len(cases.rows)) % MARGIN == 0)], motor)
        fit = excerpt.log_likelihood(trial.tables.chances)
        rates = 1 - counts[:, state] / counts.sum(1).clip(1)
        for condition in sensed:
            # One that keeps a later rule from firing does its work there, which this trial cannot see.
            if rates[tried.index(condition)] < _SHIELDING * rates[tried.index(condition) : -1].max():
                continue
            ranks, blind = [tried.index(condition), len(tried)], trial.tables.chances.copy()
            blind[state, ranks] = counts[ranks].sum(0) / counts[ranks].sum()
            if fit - excerpt.log_likelihood(blind) < _TRIGGER_PRICE:
                node = replace(node, learned=tuple(each for each in node.learned if each != condition))
        draft = draft.with_node(state, node)
    return draft
