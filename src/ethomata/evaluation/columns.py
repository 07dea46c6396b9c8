"""Tables and paragraphs as plain text."""

from collections.abc import Collection, Sequence
from textwrap import fill

_WIDTH = 100


def aligned(rows: Sequence[Sequence[str]], texts: Collection[int] = (0,)) -> str:
    """The columns in `texts` are set to the left, and the others, numbers, to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index in texts else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def wrapped(*paragraphs: str) -> str:
    return "\n".join(fill(paragraph, _WIDTH, break_on_hyphens=False) for paragraph in paragraphs)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def number(value: float | None) -> str:
    """Three significant digits, and no exponent for a large number."""
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
