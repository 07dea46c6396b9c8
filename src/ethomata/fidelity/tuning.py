"""Choose the controllers' kind, senses, weights and examples by short closed-loop runs. The work is bounded."""

from collections.abc import Sequence

import numpy as np

from ethomata.arrays import Floats
from ethomata.fidelity.leaning import Examples, blurred, features_about
from ethomata.fidelity.targets import targets_of
from ethomata.fidelity.trials import Trials
from ethomata.learning.pipeline import Learned
from ethomata.machine.machine import Machine
from ethomata.progress import say, steps
from ethomata.simulation.starts import Start
from ethomata.world.episodes import Episodes

_FEWEST_ROWS = 2000
_FEWEST_FRAMES, _MOST_FRAMES = 200, 1500
# The work grows with the rows, up to these limits, so that few data are learned quickly.
_STEPS_OF_A_TRIAL, _STEPS_OF_A_ROW, _MOST_TRIALS = 120_000, 5, 11
_MOST_WORK, _LEAST_WORK, _WORK_OF_A_ROW = 1_800_000, 200_000, 60
_CLOSE_ENOUGH, _AIM = 0.07, 0.05
_ADDED_WEIGHT = 1.0
# Where the turn is far from linear, steering adds noise that leaning cannot undo, so it must win clearly.
_GAIN_OF_STEERING = 0.7
_BRIEF_BOUTS = 0.1
_FIRST_RATE = 0.6
_CLEAR_GAIN, _BUDGET_SLACK = 0.8, 0.03


def tuned(learned: Learned, episodes: Episodes, starts: Sequence[Start], rng: np.random.Generator) -> Machine:
    """The machine as it was learned, unless it runs unlike the recordings and a better one is found."""
    machine = learned.machine
    trials = _trials(learned, episodes, starts)
    if trials is None:
        return machine
    first = trials.run(machine, rng)
    allowed = np.array([max(target.between_parts, _CLOSE_ENOUGH) for target in trials.targets])
    if (first.distances <= allowed).all() or not (examples := Examples(learned, episodes, trials.targets, rng)):
        return machine
    worst_first = [index for index in np.argsort(allowed - first.distances) if first.distances[index] > allowed[index]]
    missed = features_about(machine, [trials.targets[index].name for index in worst_first])
    pools, loose = [examples], blurred(learned, episodes, rng)
    if np.mean(loose.assigned != learned.assigned) > _BRIEF_BOUTS:
        pools.append(Examples(loose, episodes, trials.targets, rng))
    candidate = _search([pool for pool in pools if pool], missed, trials, _runs_allowed(trials, episodes), rng)
    fresh = trials.run(candidate, rng)
    slack = max(_BUDGET_SLACK, (first.loss - fresh.loss) / 4)
    if fresh.loss > _CLEAR_GAIN * first.loss or fresh.budget > first.budget + slack:
        return machine
    say(
        "Tuned the controllers by running them: the largest distance from the recordings fell from "
        f"{first.distances.max():.2f} to {fresh.distances.max():.2f}."
    )
    return candidate


def _trials(learned: Learned, episodes: Episodes, starts: Sequence[Start]) -> Trials | None:
    """None where short runs can tell nothing, or could not vouch for rare events such as deliveries."""
    handles = any(action.pick_up or action.let_go for action in learned.machine.actions)
    if not starts or handles or len(episodes) < _FEWEST_ROWS:
        return None
    largest = max(len(start.ids) for start in starts)
    longest = min(_MOST_FRAMES, _MOST_FRAMES // 3 + len(episodes) // 50)
    frames = min(longest, int(episodes.lengths.max()), 2 * _STEPS_OF_A_TRIAL // largest)
    if frames < _FEWEST_FRAMES or not (targets := targets_of(episodes, learned.assigned)):
        return None
    agents = min(_STEPS_OF_A_TRIAL, _STEPS_OF_A_ROW * len(episodes)) / frames
    runs = max(round(agents / np.mean([len(start.ids) for start in starts])), 1)
    budget = np.bincount(learned.assigned, minlength=len(learned.machine.actions)) / len(episodes)
    headed = bool((np.abs(episodes.motors[:, 1]) > 0).any())
    return Trials([starts[run % len(starts)] for run in range(runs)], frames, headed, targets, budget)


def _runs_allowed(trials: Trials, episodes: Episodes) -> int:
    """For the search: all but the first, and the last, which checks its result."""
    return min(min(_LEAST_WORK + _WORK_OF_A_ROW * len(episodes), _MOST_WORK) // trials.work, _MOST_TRIALS) - 2


def _search(pools: Sequence[Examples], missed: Floats, trials: Trials, runs: int, rng: np.random.Generator) -> Machine:
    """Try the missed senses with steering and without, and the better with each pool of examples. Then, round by round,
    lean towards what the runs fall short of."""
    weights, leanings = _ADDED_WEIGHT * missed, np.zeros(2 * len(trials.targets))
    kinds = [trials.run(pools[0].machine(weights, leanings, steered), rng) for steered in (False, True)]
    steered = kinds[1].loss < _GAIN_OF_STEERING * kinds[0].loss
    outcomes = [kinds[steered], *(trials.run(pool.machine(weights, leanings, steered), rng) for pool in pools[1:])]
    outcome, examples = min(zip(outcomes, pools, strict=True), key=lambda pair: pair[0].loss)
    # Measures move together, so each is given only its own part of a step.
    apart = np.linalg.inv(examples.overlap() + 0.5 * np.eye(len(leanings)))
    rates, last = np.full(len(leanings), _FIRST_RATE), np.zeros(len(leanings))
    history = [(outcome.loss, leanings)]
    for _ in steps(range(runs - len(pools) - 1), "Tuning the controllers by running them"):
        if outcome.distances.max() <= _AIM:
            break
        wanted = apart @ outcome.shortfalls.ravel()
        rates = (rates * np.select([wanted * last > 0, wanted * last < 0], [1.35, 0.6], 1)).clip(max=1)
        leanings, last = leanings + rates * wanted, wanted
        outcome = trials.run(examples.machine(weights, leanings, steered), rng)
        history.append((outcome.loss, leanings))
    # The best round was also a lucky one, so those nearly as good are averaged with it.
    history.sort(key=lambda entry: entry[0])
    near_best = [tried for loss, tried in history[:3] if loss <= 1.3 * history[0][0]]
    return examples.machine(weights, np.mean(near_best, axis=0), steered)
