"""Open the files that people hand over, with a message where that cannot be done."""

from pathlib import Path
from typing import TYPE_CHECKING

from ethomata.errors import InputError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch


def start_of(path: Path, size: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None


def decoded(content: bytes, path: Path) -> "CharsetMatch":
    """The text, by `str`, and its `encoding`."""
    from charset_normalizer import from_bytes

    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10.0).best()
    if text is None:
        raise InputError(f"{path}: this is not text, or it is damaged. Save it again as UTF-8.")
    return text
