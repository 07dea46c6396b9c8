"""One EM iteration of `ethomata.iohmm` against dynamax and hmmlearn, and the time to compile.

Run as `python -m benchmarks.engine`, with dynamax and hmmlearn installed.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np

from ethomata import iohmm

TRACKS, FRAMES, SYMBOLS = 12, 9000, 16
SIZES = [(4, 4), (8, 4), (8, 8), (24, 4), (24, 24)]
ITERATIONS = 50
LENGTHS = [FRAMES] * TRACKS

FIRST_USE = """
import time, numpy as np
from ethomata import iohmm, progress
evidence, rng = np.random.default_rng(0).normal(size=(50, 4)), np.random.default_rng(0)
for states, ages in [(4, ()), (3, ()), (8, ()), (24, ()), (4, (5,))]:
    began = time.perf_counter()
    with progress.quiet():
        fitted = iohmm.fit(evidence, None, states=states, ages=ages, search=False, max_iterations=1)
        for use in (iohmm.posteriors, iohmm.log_likelihood, iohmm.viterbi):
            use(fitted.parameters, evidence, None)
        iohmm.sample_paths(fitted.parameters, evidence, None, rng=rng)
    print(f"  {states} states{' with ages' * bool(ages)}: {time.perf_counter() - began:.2f} s")
"""


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    work()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def make_data(actions: int) -> tuple[np.ndarray, np.ndarray]:
    """Noisy scores for bouts of 20 frames, and a random symbol at every frame."""
    rng = np.random.default_rng(0)
    truth = rng.integers(actions, size=TRACKS * FRAMES // 20).repeat(20)
    evidence = rng.normal(size=(len(truth), actions)) + 3 * np.eye(actions)[truth]
    return evidence.astype(np.float32), rng.integers(SYMBOLS, size=len(truth))


def dynamax_seconds(parameters: iohmm.Parameters, evidence: np.ndarray, symbols: np.ndarray) -> dict[str, float]:
    """The compiled float32 E-step, with tracks batched and in a loop. It is spared exp() and the M-step."""
    import jax
    import jax.numpy as jnp
    from dynamax.hidden_markov_model.inference import hmm_smoother

    def track(model, data):
        (initial, transitions, mixing), (weights, inputs) = model, data
        emissions = weights @ mixing.T
        found = hmm_smoother(initial, None, jnp.log(emissions), transition_fn=lambda t: transitions[inputs[t + 1]])
        ratios = found.smoothed_probs[1:] / found.predicted_probs[1:]
        pairs = jax.ops.segment_sum(found.filtered_probs[:-1, :, None] * ratios[:, None], inputs[1:], SYMBOLS)
        return (
            pairs * transitions,
            (found.smoothed_probs / emissions).T @ weights * mixing,
            found.marginal_loglik,
        )

    model = [jnp.asarray(part, jnp.float32) for part in (parameters.initial, parameters.transitions, parameters.mixing)]
    data = (
        jnp.exp(evidence.reshape(TRACKS, FRAMES, -1)),
        jnp.asarray(symbols.reshape(TRACKS, FRAMES), jnp.int32),
    )
    ways = {
        "vmap": jax.jit(jax.vmap(track, (None, 0))),
        "map": jax.jit(lambda model, data: jax.lax.map(lambda one: track(model, one), data)),
    }
    ours, seconds = iohmm.expect(parameters, evidence, symbols, LENGTHS), {}
    for name, step in ways.items():
        theirs = [np.asarray(part).sum(axis=0) for part in step(model, data)]
        for found, expected in zip(theirs, (ours.transitions, ours.mixing, ours.log_likelihood), strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-2)
        seconds[name] = best_seconds(lambda step=step: jax.block_until_ready(step(model, data)), 5)
    return seconds


def hmmlearn_seconds(parameters: iohmm.Parameters, evidence: np.ndarray) -> float:
    """One iteration with scaling, on ready-made emissions. hmmlearn has no symbols, and learns no mixing."""
    from hmmlearn.base import BaseHMM

    class Given(BaseHMM):
        def _compute_likelihood(self, emissions):
            return emissions

    emissions = np.exp(evidence.astype(float)) @ parameters.mixing.T
    model = Given(parameters.states, implementation="scaling", params="st", init_params="")
    model.startprob_, model.transmat_ = parameters.initial, parameters.transitions[0]
    return best_seconds(lambda: model._do_mstep(model._do_estep(emissions, LENGTHS)[0]), 2)


def iteration_seconds(states: int, actions: int) -> tuple[float, list[float]]:
    """Ours, and those of dynamax in both ways and of hmmlearn."""
    evidence, symbols = make_data(actions)

    def fit(iterations: int) -> iohmm.Fit:
        return iohmm.fit(
            evidence,
            symbols,
            lengths=LENGTHS,
            states=states,
            search=False,
            max_iterations=iterations,
            tolerance=0,
        )

    ours = best_seconds(lambda: fit(ITERATIONS), 240 // states) / ITERATIONS
    parameters = fit(1).parameters
    return ours, [*dynamax_seconds(parameters, evidence, symbols).values(), hmmlearn_seconds(parameters, evidence)]


def compare(states: int, actions: int) -> None:
    ours, peers = iteration_seconds(states, actions)
    cells = " | ".join(f"{peer * 1e3:.1f} ({peer / ours:.1f}x)" for peer in peers)
    print(f"| {states} | {actions} | {ours * 1e3:.2f} | {cells} |", flush=True)


def main() -> None:
    print("| states | actions | ethomata, ms | dynamax, vmap | dynamax, lax.map | hmmlearn |")
    print("| --- " * 6 + "|")
    for states, actions in SIZES:
        compare(states, actions)
    with tempfile.TemporaryDirectory() as cache:
        for title in ("First use, with nothing compiled:", "The next process:"):
            print(title, flush=True)
            subprocess.run([sys.executable, "-c", FIRST_USE], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)


if __name__ == "__main__":
    main()
