"""Arrays in a compact form for the page, where `unpacked` in footage.js reads them."""

import base64
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ethomata.arrays import Floats, Ints


@dataclass(frozen=True)
class Packed:
    """A value is `low + step * code`. `codes` is base64 of little-endian integers; the greatest is NaN."""

    low: float
    step: float
    width: int
    codes: str


def packed(values: Floats | Ints, width: Literal[1, 2] = 2) -> Packed:
    """Whole numbers are kept exactly if they fit `width` bytes, and in one byte if they fit that."""
    known = np.isfinite(values)
    seen = values[known]
    low, span = (float(seen.min()), float(np.ptp(seen))) if seen.size else (0.0, 0.0)
    if span < 256**width - 1 and (seen == np.round(seen)).all():
        step, width = 1.0, 1 if span < 255 else 2
    else:
        step = span / (256**width - 2) or 1.0
    codes = np.where(known, np.round((values - low) / step), 256**width - 1).astype(f"<u{width}")
    return Packed(low, step, width, base64.b64encode(codes.tobytes()).decode())
