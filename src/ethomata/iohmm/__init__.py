"""An input/output hidden Markov model on arrays: inference, EM and search.

With evidence E (frames, actions) and symbols u (frames,), a path x of states has the probability

    initial[x[0]] * prod_t transitions[u[t], x[t-1], x[t]] * prod_t sum_a mixing[x[t], a] * exp(E[t, a])

`lengths` cuts the frames into independent tracks, and `symbols=None` means one symbol throughout.
"""

from ethomata.iohmm.em import Fit
from ethomata.iohmm.fitting import fit
from ethomata.iohmm.inference import (
    OnlineFilter,
    Posteriors,
    expect,
    filter,
    log_likelihood,
    posteriors,
    sample_paths,
    viterbi,
)
from ethomata.iohmm.maximisation import maximise
from ethomata.iohmm.parameters import Parameters, Statistics

__all__ = [
    "Fit",
    "OnlineFilter",
    "Parameters",
    "Posteriors",
    "Statistics",
    "expect",
    "filter",
    "fit",
    "log_likelihood",
    "maximise",
    "posteriors",
    "sample_paths",
    "viterbi",
]
