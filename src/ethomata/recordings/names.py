"""Names as people write them: their order, their loose spelling, and their safety in a spreadsheet."""

import re
import unicodedata
from collections.abc import Iterable

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Distinct names, with a2 before a10."""
    return sorted(set(names), key=lambda name: (re.sub(r"\d+", lambda run: run[0].zfill(20), name), name))


def plain(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def tidied(name: str) -> str:
    """Trimmed, in one form of Unicode, and with 7.0 as 7."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", unicodedata.normalize("NFC", name).replace("\xa0", " ").strip())


def action_key(name: str) -> str:
    """What the spellings of one action share. Single letters are keys, so their case counts."""
    key = re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).removesuffix(".")
    return key.casefold() if len(key) > 1 else key


def words_of(name: str) -> list[str]:
    """The words and numbers in a name such as tailBase_2, in lower case."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def shielded(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unshielded(text: str) -> str:
    return text[1:] if text.startswith("'") and shielded(text[1:]) == text else text
