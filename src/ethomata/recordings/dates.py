"""Dates as trackers write them, and as spreadsheets save them again."""

import polars as pl

_YEAR_FIRST = r"^\d{4}[-/.]\d\d?[-/.]\d\d?"
_YEAR_LAST = r"^(\d\d?)[-/. ](\d\d?|[A-Za-z]{3})[-/. ](\d{4})\b,?"
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


def holds_dates(text: pl.Series) -> bool:
    return text.str.contains(f"{_YEAR_FIRST}|{_YEAR_LAST}").any()


def day_first(text: pl.Series) -> bool | None:
    """Whether the dates that end with their year begin with the day. None if they could be read either way."""
    first, second, _ = text.str.extract_groups(_YEAR_LAST).struct.unnest()
    if not first.count() or text.str.contains(r"^\d\d?(\.\d\d?\.|\W[A-Za-z])").any():
        return True
    if (first.cast(pl.Int8) > 12).any():
        return True
    return False if (second.cast(pl.Int8) > 12).any() else None


def dates_in(text: pl.Series, day_leads: bool) -> pl.Series:
    """In UTC, which a time without a zone is taken to be in. Null where a cell is no date."""
    if text.str.contains(_YEAR_LAST).any():
        text = text.str.replace(_YEAR_LAST, "$3-$2-$1" if day_leads else "$3-$1-$2")
        text = text.str.replace_many(_MONTHS, [str(at + 1) for at in range(12)], ascii_case_insensitive=True)
    text = text.str.replace(r"^(\d+)[/.](\d+)[/.]", "$1-$2-").str.replace(r" ?(Z|UTC)$", "").str.replace("T", " ")
    text = text.str.replace(r"^([\d-]+)$", "$1 00:00").str.replace(r" (\d\d?:\d\d)($|[+-]| [AP]M)", " $1:00$2")
    text = text.str.replace(r"(:\d\d),(\d+)", "$1.$2")
    if text.str.ends_with("M").any():
        return text.str.to_datetime("%Y-%m-%d %I:%M:%S%.f %p", time_zone="UTC", strict=False)
    text = text.str.replace(r"( \d\d?:\d\d:\d\d(?:\.\d+)?)$", "$1+00:00")
    return text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f%#z", strict=False)
