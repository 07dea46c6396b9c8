"""Arrays and names from an HDF5 file that a stranger may have written."""

from typing import Any

from ethomata.errors import InputError
from ethomata.recordings.limits import check_unpacked


def member(group: Any, name: str) -> Any:
    """A group or dataset that lies in this very file."""
    import h5py

    if isinstance(group.get(name, getlink=True), h5py.HardLink):
        found = group[name]
        if isinstance(found, h5py.Group) or not (found.external or found.is_virtual):
            return found
    raise InputError(f'{group.file.filename}: it does not hold its own "{name}". Export the file again.')


def array(group: Any, name: str) -> Any:
    dataset = member(group, name)
    check_unpacked(dataset.nbytes, group.file.id.get_filesize(), group.file.filename)
    return dataset[()]


def text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def texts(group: Any, name: str) -> list[str]:
    return [text(value) for value in array(group, name)]
