"""Short closed-loop runs, and how far they come out from the targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ethomata.arrays import Floats
from ethomata.evaluation.behaviour import simulated
from ethomata.evaluation.measures import share_distance
from ethomata.fidelity.targets import Target, budget_weights, distance, measured
from ethomata.machine.machine import Machine
from ethomata.simulation.runs import Simulation
from ethomata.simulation.starts import Start

# A frame with no agents takes as long as this many agents' steps.
_COST_OF_A_FRAME = 30


@dataclass(frozen=True)
class Outcome:
    """Each target's distance, the `shortfalls` (targets, 2) of its shapes, and the time budget's distance."""

    distances: Floats
    shortfalls: Floats
    budget: float

    @property
    def loss(self) -> float:
        """Close to the largest distance, but lowered by any."""
        return float(np.sum(self.distances**4) ** 0.25)


@dataclass(frozen=True)
class Trials:
    """A run from each start, whose first fifth only lets it forget that start."""

    starts: Sequence[Start]
    frames: int
    headed: bool
    targets: Sequence[Target]
    real_budget: Floats

    @property
    def work(self) -> int:
        """What a run costs, in agent-steps."""
        return self.frames * (sum(len(start.ids) for start in self.starts) + _COST_OF_A_FRAME)

    def run(self, machine: Machine, rng: np.random.Generator) -> Outcome:
        simulation, runs = Simulation(machine, machine.study, self.starts, rng), len(self.starts)
        kept = self.frames - len(simulation.advance(self.frames // 5).poses)
        trace = simulation.advance(kept, keep_senses=True)
        run = simulated(simulation, trace, np.full(runs, kept), np.full(runs, self.headed))
        values, weights = measured(run.episodes), budget_weights(run.actions, self.real_budget)
        found = [(target, target.shares_of(values[target.name], weights)) for target in self.targets]
        budget = np.bincount(run.actions, minlength=len(self.real_budget)) / len(run.actions)
        return Outcome(
            np.array([distance(target.shares, shares) for target, shares in found]),
            np.array([(target.shares - shares) @ target.shapes for target, shares in found]),
            share_distance(self.real_budget, budget),
        )
