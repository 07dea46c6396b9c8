"""One colour for each action, the same in every picture."""

import colorsys
from collections.abc import Iterable

# Okabe and Ito's seven colours for colour-blind readers, then eight of Paul Tol's that differ most from them.
_PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#882255", "#bbbbbb", "#666633", "#ffcccc", "#225555", "#cceeff", "#aa3377"),
)
_GOLDEN_TURN = 0.381966


def action_colours(names: Iterable[str]) -> dict[str, str]:
    """`#rrggbb` by position, so pass all of a machine's `action_names`, in their order."""
    return {name: _colour(index) for index, name in enumerate(dict.fromkeys(names))}


def ink_on(colour: str) -> str:
    """Black or white, whichever has the higher WCAG contrast with a `#rrggbb` colour."""
    red, green, blue = ((part / 255) ** 2.2 for part in bytes.fromhex(colour[1:]))
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 else "#ffffff"


def _colour(index: int) -> str:
    if index < len(_PALETTE):
        return _PALETTE[index]
    parts = colorsys.hls_to_rgb(index * _GOLDEN_TURN % 1, (0.35, 0.55, 0.75)[index % 3], 0.6)
    return "#" + bytes(round(255 * part) for part in parts).hex()
