"""Open the files that people hand over, with a message where that cannot be done."""

from pathlib import Path
from typing import TYPE_CHECKING

from ethomata.errors import InputError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def start_of(path: Path, size: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None


def decoded(content: bytes, path: Path) -> "CharsetMatch":
    """The text, by `str`, and its `encoding`."""
    from charset_normalizer import from_bytes

    # With so small a sample, validity decides and not the look of the text, which misleads in tables.
    text = from_bytes(
        content, steps=1, chunk_size=1, threshold=100.0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if text is None:
        raise InputError(f"{path}: this is not text, or it is damaged. Save it again as UTF-8.")
    return text
