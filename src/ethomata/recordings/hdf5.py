"""Arrays and names from an HDF5 file that a stranger may have written."""

import math
import zlib
from typing import Any

import numpy as np

from ethomata.arrays import Floats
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
    only_gzip = _filters(dataset) == 1 and dataset.compression == "gzip"
    if only_gzip and dataset.nbytes > 2**20 and dataset.dtype.kind == "f":
        return _inflated(dataset)
    return dataset[()]


def _filters(dataset: Any) -> int:
    """How many there are, if h5py has them all."""
    from h5py.h5z import filter_avail

    settings = dataset.id.get_create_plist()
    for code, _, _, name in map(settings.get_filter, range(settings.get_nfilters())):
        if not filter_avail(code):
            raise InputError(
                f"{dataset.file.filename}: it is compressed with {text(name)}. Save it with zlib, or as CSV."
            )
    return settings.get_nfilters()


def _inflated(dataset: Any) -> Floats:
    """HDF5 unpacks chunks one at a time, and that is most of the time that a SLEAP file takes."""
    from ethomata.threads import blocks, in_threads

    shape, size = dataset.chunks, math.prod(dataset.chunks) * dataset.dtype.itemsize
    check_unpacked(size, dataset.file.id.get_filesize(), dataset.file.filename)
    corners: list[tuple[int, ...]] = []
    dataset.id.chunk_iter(lambda chunk: corners.append(chunk.chunk_offset))
    chunks: list[tuple[Any, ...]] = [(corner, *dataset.id.read_direct_chunk(corner)) for corner in corners]
    values = np.full(dataset.shape, dataset.fillvalue, dataset.dtype)

    def inflate(some: slice) -> None:
        for corner, stored_plain, content in chunks[some]:
            plain = content if stored_plain else zlib.decompressobj().decompress(content, size)
            part = values[tuple(slice(start, start + length) for start, length in zip(corner, shape, strict=True))]
            part[...] = np.frombuffer(plain, values.dtype).reshape(shape)[tuple(map(slice, part.shape))]

    in_threads(inflate, blocks(len(chunks), 16))
    return values


def text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def texts(group: Any, name: str) -> list[str]:
    return [text(value) for value in array(group, name)]
