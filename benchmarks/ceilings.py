"""The most arithmetic and memory traffic that this machine gives, to hold the kernels against."""

import numpy as np

from benchmarks.engine import best_seconds
from ethomata.threads import blocks, in_threads

if __name__ == "__main__":
    matrix = np.random.default_rng(0).random((2000, 2000))
    print(f"BLAS, float64: {2 * 2000**3 / best_seconds(lambda: matrix @ matrix, 5) / 1e9:.0f} GFLOP/s")
    source, target = np.ones((2, 2**26))
    seconds = best_seconds(
        lambda: in_threads(lambda part: np.copyto(target[part], source[part]), blocks(2**26, 2**23)), 5
    )
    print(f"Copying: {2 * source.nbytes / seconds / 1e9:.0f} GB/s read and written")
