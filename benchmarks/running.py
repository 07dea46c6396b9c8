"""Agent-steps a second of learned agents against Mesa's boids, and the time of one `agent.step`."""

import argparse
import time
from pathlib import Path
from runpy import run_path
from tempfile import TemporaryDirectory

import numpy as np
from mesa.examples.basic.boid_flockers.model import BoidFlockers

import ethomata

DATA = Path(__file__).parents[2] / "shared" / "data"
COUNTS = (100, 500, 2000, 8000)
AGENT_STEPS = 200_000


def least_time(work, repeats=3):
    """Processor time over all threads. Both sides step on one core, and other jobs disturb this less."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def our_rate(model, count):
    """The whole public call: placing the agents, running them in the study's own arena, and the table."""
    frames, objects = AGENT_STEPS // count, dict.fromkeys(model.machine.study.objects, 20)
    return count * frames / least_time(lambda: model.simulate(agents=count, objects=objects, frames=frames))


def mesa_rate(count):
    """Steps alone, at the better of the example's own space and one that keeps its density."""
    rates, steps = [], max(2000 // count, 1)
    for side in {100, 10 * count**0.5}:
        boids = BoidFlockers(population_size=count, width=side, height=side, seed=0)
        rates.append(count * steps / least_time(lambda boids=boids: [boids.step() for _ in range(steps)]))
    return max(rates)


def step_times(model):
    """Seconds a call of `model.agent()` and of the exported file's agent, on the senses that one agent met in a run."""
    env = ethomata.environment(
        model, agents=12, objects=dict.fromkeys(model.machine.study.objects, 20), controlled=1, frames=1000
    )
    agent, (_, infos), met = model.agent(), env.reset(seed=0), []
    while env.agents:
        met.append(infos["a0"]["senses"])
        infos = env.step({"a0": agent.step(met[-1])})[-1]
    with TemporaryDirectory() as folder:
        model.export(path=f"{folder}/agent.py")
        exported = run_path(f"{folder}/agent.py")["Agent"]()
    return [least_time(lambda one=one: list(map(one.step, met))) / len(met) for one in (agent, exported)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="model files; by default foraging and zebrafish are learned")
    with ethomata.quiet():
        models = {Path(path).stem: ethomata.load(path) for path in parser.parse_args().models} or {
            "foraging": ethomata.learn(DATA / "foraging" / "first.parquet", study=DATA / "foraging" / "study.toml"),
            "zebrafish": ethomata.learn(DATA / "zebrafish" / "tracks.csv", study=DATA / "zebrafish" / "study.toml"),
        }
        boids = {count: mesa_rate(count) for count in (100, 2000)}
        print(
            "Mesa's boids:",
            ", ".join(f"{rate:,.0f} a second with {count:,}" for count, rate in boids.items()),
        )
        for name, model in models.items():
            rates = {count: our_rate(model, count) for count in COUNTS}
            print(name)
            for count, rate in rates.items():
                lead = f", {rate / boids[count]:.1f} times Mesa" if count in boids else ""
                print(f"  {count:5,} agents: {rate:9,.0f} agent-steps a second{lead}")
            power = np.polyfit(np.log(COUNTS[1:]), [np.log(count / rates[count]) for count in COUNTS[1:]], 1)[0]
            print(f"  from {COUNTS[1]} up, a frame's cost grows as agents ** {power:.2f}")
            own, exported = step_times(model)
            print(f"  agent.step: {1e6 * own:.0f} microseconds, and {1e6 * exported:.0f} in the exported file")


if __name__ == "__main__":
    main()
