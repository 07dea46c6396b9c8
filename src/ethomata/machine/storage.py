"""The model file: a zip of one JSON document and `.npy` arrays, with a format version and no pickle."""

import io
import json
import math
import os
import tokenize
import zipfile
import zlib
from typing import Any

import numpy as np

from ethomata.errors import InputError
from ethomata.machine.codec import decode, encode
from ethomata.machine.machine import Machine
from ethomata.saving import replacing

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 512 * 2**20
MAX_DOCUMENT_BYTES = 16 * 2**20
_LONGEST_AXIS = 2**24
_DOCUMENT = "model.json"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, LookupError, ArithmeticError, SyntaxError, tokenize.TokenError),
)


def save_machine(machine: Machine, path: str | os.PathLike[str]) -> None:
    """The same machine always gives the same bytes."""
    members: dict[str, bytes] = {}

    def keep(array: Any) -> str:
        np.save(packed := io.BytesIO(), np.ascontiguousarray(array), allow_pickle=False)
        members[name := f"arrays/{len(members)}.npy"] = packed.getvalue()
        return name

    document = {"format": "ethomata", "version": FORMAT_VERSION, "machine": encode(machine, Machine, keep)}
    members = {_DOCUMENT: json.dumps(document, indent=1, allow_nan=False).encode(), **members}
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def load_machine(path: str | os.PathLike[str]) -> Machine:
    try:
        file = open(path, "rb")  # noqa: SIM115, PTH123
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the model's path.") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            return _unpacked(archive)
    except _Refusal as refusal:
        raise InputError(f"{path}: {refusal}") from None
    except _DAMAGE:
        raise InputError(
            f"{path}: this is not an ethomata model, or it is damaged. "
            "Check that the model comes first among the files, restore it from a copy, or learn it again."
        ) from None


class _Refusal(Exception):
    pass


def _unpacked(archive: zipfile.ZipFile) -> Machine:
    if (
        sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES
        or archive.getinfo(_DOCUMENT).file_size > MAX_DOCUMENT_BYTES
    ):
        raise _Refusal(
            f"this unpacks to more than any model does ({MAX_UNPACKED_BYTES >> 20} MiB, of which "
            f"{MAX_DOCUMENT_BYTES >> 20} MiB text). Check where it came from, or learn it again."
        )
    unread = {member.filename: member for member in archive.infolist()}

    def read(name: str) -> bytes:
        # Each member once, and no further than its stated size, so that the limit bounds the memory.
        member = unread.pop(name)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("another kind of compression")
        with archive.open(member) as content:
            return content.read(member.file_size + 1)

    document = json.loads(read(_DOCUMENT))
    if document["version"] > FORMAT_VERSION:
        raise _Refusal(
            f"this model has format version {document['version']}, and this ethomata reads up to "
            f"{FORMAT_VERSION}. Upgrade to a newer ethomata."
        )
    if (document["format"], document["version"]) != ("ethomata", FORMAT_VERSION):
        raise ValueError("another format")
    return decode(document["machine"], Machine, lambda name: _array(read(name)))


def _array(content: bytes) -> Any:
    """numpy allocates the size that a header claims, so the claim is held against the content first."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if math.prod(shape) * dtype.itemsize != len(content) - stream.tell():
        raise ValueError("an array is cut short")
    # An array with no columns is empty, however many rows it claims.
    if max(shape, default=0) > _LONGEST_AXIS:
        raise ValueError("an array is longer than any in a model")
    return np.load(io.BytesIO(content), allow_pickle=False)
