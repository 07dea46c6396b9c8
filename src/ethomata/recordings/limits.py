"""How large a file may claim to be. A small file must not be able to ask for all the memory."""

from ethomata.errors import InputError

MAX_LINE_BYTES = 2**22
MAX_COLUMNS = 20_000
MAX_DESCRIPTION_BYTES = 2**24
ALWAYS_UNPACKED = 2**28
MAX_RATIO = 300


def check_unpacked(unpacked: int, packed: int, place: str) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MAX_RATIO * packed):
        raise InputError(
            f"{place}: it would unpack to {unpacked / 2**20:,.0f} MiB, over {MAX_RATIO} times its own size. "
            "If it is sound, save it without compression or as CSV."
        )
