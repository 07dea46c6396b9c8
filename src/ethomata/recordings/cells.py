"""A column of cells as numbers, times or names, with the row of any cell that is none of these."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NoReturn, cast

import numpy as np
import polars as pl

from ethomata.arrays import Ints
from ethomata.errors import InputError
from ethomata.recordings.dates import dates_in, day_first, holds_dates
from ethomata.recordings.names import action_key, in_natural_order, tidied, unshielded

BLANKS = ["", "-", "--", "\u2013", "\u2014", ".", "?", "na", "n/a", "#n/a", "nan", "null", "none", "<na>"]
_YES_AND_NO = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}(?:{0}\d{{3}})+(?:{1}\d*)?$"
_GROUPED_BY_COMMAS, _GROUPED_BY_POINTS = _GROUPED.format(",", r"\."), _GROUPED.format(r"\.", ",")
_CLOCK = r"^(?:(?<hours>\d+):)?(?<minutes>\d+):(?<seconds>\d\d(?:[.,]\d+)?)$"
_UNCLEAR_MARK = (
    "has a {} that may mark decimals or thousands. Save the numbers with a decimal point and no thousands separator."
)
_NO_TIME = "is not a time. Write seconds, or a date and time like 2024-01-31 14:05:00."
_LAST_FRAME = 2**53
SECONDS_IN = {
    name: length
    for names, length in (
        ("ns nanosecond nanoseconds", 1e-9),
        ("us µs μs usec microsecond microseconds", 1e-6),
        ("ms msec millisecond milliseconds", 1e-3),
        ("s sec secs second seconds", 1.0),
        ("min mins minute minutes", 60.0),
        ("h hr hrs hour hours", 3600.0),
        ("d day days", 86400.0),
    )
    for name in names.split()
}
MAX_ACTIONS = 1000


@dataclass(frozen=True)
class Cells:
    """One column of a file, with the number of each cell's row."""

    values: pl.Series
    rows: pl.Series
    place: str
    title: str
    separator: str = ","
    unit: str = ""
    from_text: bool = False
    beside_decimal_commas: bool = False

    def refuse(self, wrong: pl.Series, cause: str) -> NoReturn:
        at = wrong.arg_true()[0]
        cell = "an empty cell" if self.values[at] is None else f'"{str(self.values[at])[:40]}"'
        raise InputError(f'{self.place}, row {self.rows[at]}: {cell} in the column "{self.title}" {cause}')

    def text(self) -> pl.Series:
        """Trimmed, and null where a cell stands for no value."""
        if self.values.dtype.is_nested() or self.values.dtype in (pl.Object, pl.Binary, pl.Duration):
            raise InputError(
                f'{self.place}: the column "{self.title}" holds {self.values.dtype}. Give numbers or text.'
            )
        text = self.values.cast(pl.String).str.strip_chars()
        return text.set(text.str.to_lowercase().is_in(BLANKS).fill_null(False), None)


def numbers(cells: Cells) -> pl.Series:
    """Float64, with NaN for a blank."""
    if cells.values.dtype == pl.Float64 and not cells.values.has_nulls():
        return cells.values
    if cells.values.dtype.is_numeric() or cells.values.dtype in (pl.Boolean, pl.Null):
        return cells.values.cast(pl.Float64).fill_null(np.nan)
    text = cells.text()
    parsed = _parsed(text, cells)
    if parsed.null_count() > text.null_count():
        cells.refuse(parsed.is_null() & text.is_not_null(), "is not a number. Correct it, or leave it empty.")
    return parsed.fill_null(np.nan)


def numbers_or_categories(cells: Cells) -> pl.Series:
    if cells.values.dtype.is_numeric():
        return numbers(cells)
    text = cells.text()
    # Cells such as (0.8) or 1.5 m are numbers to be corrected, not categories.
    numeric = _parsed(text, cells).is_not_null() | text.str.contains(r"^\W*\d+[.,]\d")
    return numbers(cells) if 2 * numeric.sum() >= text.count() else keywords(cells).cast(pl.String)


def whole_numbers(cells: Cells) -> pl.Series:
    """Int64, with no blank."""
    if cells.values.dtype.is_signed_integer() and not cells.values.has_nulls():
        values = cells.values.cast(pl.Int64)
        if -_LAST_FRAME < cast(int, values.min()) <= cast(int, values.max()) < _LAST_FRAME:
            return values
    if cells.values.dtype == pl.String:
        given = cells.text().str.normalize("NFKC")
        text = given.str.replace(r"^([1-9]\d{0,2})[,.](\d{3})$", "$1$2")
        # 1.000 is a thousand beside 999 or 1.001, but one beside 2.000 alone.
        if not text.str.contains(r"[.,]").any() and not given.str.contains(r"[.,]000$").all():
            cells = replace(cells, values=text)
    values = numbers(cells)
    wrong = (values != values.round()) | ~(values.abs() <= _LAST_FRAME)
    if wrong.any():
        cells.refuse(wrong, "is not a whole number. Correct it, or delete the row.")
    return values.cast(pl.Int64)


def seconds(cells: Cells) -> pl.Series:
    """Float64 with no blank, from numbers, clock times or dates (which count from 1970)."""
    values = _seconds(cells)
    if values.has_nulls():
        cells.refuse(values.is_null(), _NO_TIME)
    return values


def seconds_if_times(cells: Cells) -> pl.Series:
    """For a column that is not needed: null where blank, and all null if it mostly holds something else."""
    nothing = pl.repeat(None, len(cells.values), dtype=pl.Float64, eager=True)
    try:
        values = _seconds(cells)
    except InputError:
        return nothing
    if 2 * values.count() <= len(values):
        return nothing
    if values.has_nulls() and not cells.values.dtype.is_numeric():
        wrong = values.is_null() & cells.text().is_not_null()
        if wrong.any():
            cells.refuse(wrong, _NO_TIME)
    return values


def _seconds(cells: Cells) -> pl.Series:
    values = cells.values
    if not (values.dtype.is_numeric() or values.dtype.is_temporal()):
        values = _times(cells)
    if values.dtype == pl.Duration:
        values = values.dt.total_microseconds() / 1e6
    elif values.dtype == pl.Time:
        values = values.cast(pl.Int64) / 1e9
    elif values.dtype.is_temporal():
        values = values.dt.epoch("us") / 1e6
    else:
        values = values.cast(pl.Float64)
        # Seconds since 1970 have ten digits, so more of them mean a finer unit.
        finer = (
            int((np.array([1e11, 1e14, 1e17]) < values.fill_nan(None).min()).sum())
            if values.fill_nan(None).count()
            else 0
        )
        values = values * SECONDS_IN.get(cells.unit, 1e-3**finer)
    return values.set(~(values.abs() < 1e19).fill_null(True), None)


def radians(cells: Cells) -> pl.Series:
    return numbers(cells).radians() if cells.unit in ("deg", "degree", "degrees", "°") else numbers(cells)


def names(cells: Cells, blank: Callable[[str], bool] = lambda name: not name) -> pl.Series:
    """An Enum in natural order: null where blank."""
    values = cells.values
    if values.dtype.is_float():
        values = values.fill_nan(None)
    if not (values.dtype.is_numeric() or isinstance(values.dtype, pl.String | pl.Categorical | pl.Enum)):
        values = cells.text()
    if not (cells.from_text and isinstance(values.dtype, pl.Categorical)):
        values = values.cast(pl.String).cast(own_categories())
    assert isinstance(values.dtype, pl.Categorical)
    given = values.dtype.categories.to_series().to_list()
    given = [name and tidied(unshielded(name.strip()) if cells.from_text else name) for name in given]
    spelt = [None if not name or blank(name) else name for name in given]
    kind = pl.Enum(in_natural_order(name for name in spelt if name is not None))
    return pl.Series([*spelt, None], dtype=kind).gather(values.to_physical())


def own_categories() -> pl.Categorical:
    """A type whose categories are those of one column alone."""
    return pl.Categorical(pl.Categories.random())


def named(codes: Ints, names: list[str]) -> pl.Series:
    """The Enum whose values are these names, by their positions."""
    return pl.Series(codes).cat.to(pl.Enum(names))


def keywords(cells: Cells) -> pl.Series:
    """Actions, kinds or groups, each in its commonest spelling. "none" is one, but NA is R's blank."""
    values = names(cells, lambda name: name.lower() in BLANKS and name.lower() != "none")
    spellings = categories(values)
    if len(spellings) > MAX_ACTIONS:
        raise InputError(
            f'{cells.place}: the column "{cells.title}" holds over {MAX_ACTIONS:,} different words. '
            "If it is meant for something else, rename it."
        )
    if len(set(map(action_key, spellings))) == len(spellings):
        return values
    counts = dict(values.drop_nulls().rename("name").value_counts().rows())
    ranked = sorted(counts, key=lambda name: (counts[name], name == action_key(name), name))
    usual = {action_key(name): name for name in ranked}
    return values.replace(spellings, [usual[action_key(name)] for name in spellings])


def categories(values: pl.Series) -> list[str]:
    assert isinstance(values.dtype, pl.Enum)
    return values.dtype.categories.to_list()


def _parsed(text: pl.Series, cells: Cells) -> pl.Series:
    quick = text.cast(pl.Float64, strict=False)
    if quick.null_count() == text.null_count() and not cells.beside_decimal_commas:
        return quick
    text = text.str.normalize("NFKC").str.to_lowercase().replace(_YES_AND_NO).str.replace("\u2212", "-")
    text = text.str.replace_all(r"\b[\s'\u2019](\d{3})", "$1")
    with_commas = text.filter(text.str.contains(",", literal=True))
    if len(with_commas) and with_commas.str.contains(_GROUPED_BY_COMMAS).all():
        if text.str.contains(r"\.|,.*,").any():
            return text.str.replace_all(",", "").cast(pl.Float64, strict=False)
        if cells.separator != ";" and (cells.separator == "," or len(with_commas) < text.count()):
            cells.refuse(text.str.contains(","), _UNCLEAR_MARK.format("comma"))
    grouped = text.str.contains(_GROUPED_BY_POINTS).fill_null(False)
    pointed = text.str.contains(".", literal=True).fill_null(False)
    if text.str.contains(r"\..*[.,]").any():
        text = text.str.replace_all(".", "", literal=True).zip_with(grouped, text)
    elif (cells.beside_decimal_commas or len(with_commas)) and pointed.any() and (pointed == grouped).all():
        cells.refuse(pointed, _UNCLEAR_MARK.format("point"))
    return text.str.replace(",", ".").cast(pl.Float64, strict=False)


def _times(cells: Cells) -> pl.Series:
    text = cells.text()
    if holds_dates(text):
        if (day_leads := day_first(text)) is None:
            cause = "may begin with the day or with the month. Write dates like 2024-01-31 14:05:00."
            cells.refuse(text.is_not_null(), cause)
        return dates_in(text, day_leads)
    if text.str.contains(_CLOCK).any():
        hours, minutes, rest = text.str.replace(",", ".").str.extract_groups(_CLOCK).struct.unnest()
        clock = hours.cast(pl.Float64).fill_null(0) * 3600 + minutes.cast(pl.Float64) * 60 + rest.cast(pl.Float64)
        return (clock * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
    return _parsed(text, cells)
