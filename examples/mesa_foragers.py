"""Learned foragers inside Mesa. Mesa owns the world; ethomata only turns each agent's senses into motors.

pip install mesa networkx
python examples/mesa_foragers.py
"""

import math

import mesa
import numpy as np
from mesa.experimental.continuous_space import ContinuousSpace, ContinuousSpaceAgent

import ethomata
from ethomata.examples import foraging

SIZE, BASE = 10.0, np.array([5.0, 5.0])
RADIUS, SIGHT, REACH, HOME = 0.05, 1.0, 0.1, 1.0


class Forager(ContinuousSpaceAgent):
    def __init__(self, colony, learned):
        super().__init__(colony.space, colony)
        self.position = BASE + colony.rng.uniform(-0.5, 0.5, 2)
        self.heading = colony.rng.uniform(-math.pi, math.pi)
        self.carrying = False
        self.mind = learned.agent(seed=colony.rng.integers(2**32))

    def step(self):
        motors = self.mind.step(self.senses())
        self.handle(motors)
        # A step is a turn, then a move along and across the new heading.
        self.heading += motors["turn"]
        cosine, sine = math.cos(self.heading), math.sin(self.heading)
        move = motors["forward"] * np.array([cosine, sine]) + motors["sideways"] * np.array([-sine, cosine])
        self.position = np.clip(self.position + move, RADIUS, SIZE - RADIUS)

    def senses(self):
        """Whatever is left out counts as unseen."""
        x, y = self.position
        others = [other for other in self.model.agents if other is not self]
        neighbour = min(others, key=lambda other: self.distance(other.position))
        things = {
            "wall": min([(0, y), (SIZE, y), (x, 0), (x, SIZE)], key=self.distance),
            "neighbour": neighbour.position,
            "group": np.mean([other.position for other in others], axis=0),
            "base": BASE,
        }
        near = [target for target in self.model.targets if self.distance(target) <= SIGHT]
        if seen := [target for target in near if abs(self.bearing(target)) <= math.pi / 4]:
            things["target"] = min(seen, key=self.distance)
        return {
            **{f"{name}_distance": self.distance(place) for name, place in things.items()},
            **{f"{name}_bearing": self.bearing(place) for name, place in things.items()},
            "neighbour_heading": math.remainder(neighbour.heading - self.heading, math.tau),
            "target_visible": bool(seen),
            "carrying": self.carrying,
        }

    def handle(self, motors):
        targets = self.model.targets
        if self.carrying and motors["let_go"]:
            self.carrying = False
            if self.distance(BASE) <= HOME:
                self.model.delivered += 1
            else:
                targets.append(tuple(self.position))
        elif not self.carrying and motors["pick_up"] and targets:
            nearest = min(targets, key=self.distance)
            if self.distance(nearest) <= REACH:
                targets.remove(nearest)
                self.carrying = True

    def distance(self, place):
        return math.dist(self.position, place)

    def bearing(self, place):
        dx, dy = place - self.position
        return math.remainder(math.atan2(dy, dx) - self.heading, math.tau)


class Colony(mesa.Model):
    def __init__(self, learned, foragers=12, targets=20, seed=0):
        super().__init__(rng=seed)
        self.space = ContinuousSpace([[0, SIZE], [0, SIZE]], random=self.random)
        places = self.rng.uniform(0.3, SIZE - 0.3, (10 * targets, 2))
        self.targets = [tuple(place) for place in places if math.dist(place, BASE) > 2.5][:targets]
        self.delivered = 0
        Forager.create_agents(self, foragers, learned)
        self.datacollector = mesa.DataCollector(
            {"delivered": "delivered"}, agent_reporters={"state": lambda forager: forager.mind.state}
        )

    def step(self):
        self.agents.shuffle_do("step")
        self.datacollector.collect(self)


def main(frames_watched=9000, frames=3000):
    watched = foraging.record(["watched"], np.random.default_rng(0), frames_watched)
    colony = Colony(ethomata.learn(watched, study=foraging.STUDY))
    for _ in range(frames):
        colony.step()
    budget = colony.datacollector.get_agent_vars_dataframe()["state"].value_counts(normalize=True)
    print(f"{colony.delivered} targets delivered in {frames} steps. Time in each state:")
    print(budget.round(3).to_string(header=False))
    return colony


if __name__ == "__main__":
    main()
