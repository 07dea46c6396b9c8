"""The model file, whole and damaged."""

import io
import json
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from taught import thermostat, thermostat_model, walker_model, walkers

import ethomata
from ethomata import InputError, Model
from ethomata.examples import foraging
from ethomata.machine import storage
from ethomata.saving import replacing


@pytest.fixture
def path(tmp_path):
    walker_model().save(tmp_path / "model.ethomata")
    return tmp_path / "model.ethomata"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def packed(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def refused(path, members, table):
    """Either it is refused on loading, or the model works."""
    rewrite(path, members)
    try:
        model = ethomata.load(path)
    except InputError as error:
        assert str(path) in str(error)
        return True
    assert len(model.segment(table)) == len(model.simulate(table)) == len(table)
    assert str(model)
    return False


@pytest.mark.parametrize(("model", "table"), [(walker_model, walkers), (thermostat_model, thermostat)])
def test_a_loaded_model_is_the_same_and_saves_the_same_bytes(model, table, tmp_path):
    model().save(tmp_path / "first")
    loaded = ethomata.load(tmp_path / "first")
    loaded.save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert loaded.to_dict() == model().to_dict()
    assert loaded.segment(table(1)).equals(model().segment(table(1)))
    assert loaded.simulate(table(1), frames=30).equals(model().simulate(table(1), frames=30))


def test_a_file_cut_short_anywhere_is_refused(path):
    whole = path.read_bytes()
    for length in np.linspace(0, len(whole) - 1, 30).astype(int):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="damaged"):
            ethomata.load(path)


def test_a_garbled_byte_is_refused_or_changes_nothing(path):
    whole, rng, refusals = path.read_bytes(), np.random.default_rng(0), 0
    for place in [*rng.integers(len(whole), size=30), *-rng.integers(1, 3000, size=30)]:
        garbled = bytearray(whole)
        garbled[place] ^= 0x55
        path.write_bytes(garbled)
        try:
            ethomata.load(path).save(path)
            assert path.read_bytes() == whole
        except InputError:
            refusals += 1
    assert refusals > 30


def test_a_newer_version_asks_for_an_upgrade(path):
    rewrite(path, {"model.json": json.dumps({"format": "ethomata", "version": 99})})
    with pytest.raises(InputError, match=r"version 99.*Upgrade"):
        ethomata.load(path)


def test_a_member_that_unpacks_to_a_huge_size_is_refused_unread(path):
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("arrays/huge.npy", b"")
        archive.getinfo("arrays/huge.npy").file_size = storage.MAX_UNPACKED_BYTES
    with pytest.raises(InputError, match="more than any model"):
        ethomata.load(path)


@pytest.mark.parametrize("shape", [(10**12,), (10**12, 0)])
def test_an_array_that_claims_a_huge_size_is_refused(path, shape):
    np.lib.format.write_array_header_1_0(
        claim := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    assert refused(path, members_of(path) | {"arrays/1.npy": claim.getvalue()}, None)


def test_a_pickled_array_is_refused_and_never_run(path, tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    assert refused(path, members_of(path) | {"arrays/0.npy": packed(np.array([Marker()]))}, None)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("text", ["", "[]", "null", '{"version": "1"}', "[" * 100_000])
def test_a_document_of_another_kind_is_refused(path, text):
    assert refused(path, {"model.json": text}, None)


DAMAGE = {
    "another axis": lambda array: array[..., None],
    "no axis": lambda array: np.zeros((), array.dtype),
    "text": lambda array: array.astype("U3"),
    "half precision": lambda array: np.zeros(array.shape, np.float16),
    "swapped bytes": lambda array: array.astype(array.dtype.newbyteorder()),
    "a row more": lambda array: np.concatenate([array, np.zeros((1, *array.shape[1:]), array.dtype)]),
    "indices too high": lambda array: array + 10**6 if array.dtype.kind == "i" and array.size else None,
    "indices too low": lambda array: array - 10**6 if array.dtype.kind == "i" and array.size else None,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_array_of_the_wrong_shape_type_or_range_is_refused(path, damage):
    members = members_of(path)
    for name in [name for name in members if name.endswith(".npy")]:
        if (changed := DAMAGE[damage](np.load(io.BytesIO(members[name])))) is not None:
            harmless = damage == "a row more" and changed.dtype.kind == "i"
            assert refused(path, members | {name: packed(changed)}, walkers(frames=20)) or harmless, name


def test_a_model_with_a_python_controller_is_not_saved(path):
    before, machine = path.read_bytes(), walker_model().machine
    opening = replace(machine.actions[0], openings=(foraging.true_machine().actions[0].controller,))
    for written in (foraging.true_machine(), replace(machine, actions=(opening, *machine.actions[1:]))):
        with pytest.raises(InputError, match="written in Python"):
            Model(written).save(path)
    assert path.read_bytes() == before


def test_a_failed_write_leaves_the_earlier_file_and_no_draft(path):
    before = path.read_bytes()
    with pytest.raises(InputError, match="No space"), replacing(path) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_killed_write_leaves_the_earlier_file_whole(path):
    before = path.read_bytes()
    program = (
        "import os, sys; from ethomata.saving import replacing\n"
        "with replacing(sys.argv[1]) as file: file.write(b'half'); file.flush(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", program, path], check=False).returncode == 9
    assert path.read_bytes() == before


def test_saving_goes_through_a_link_and_keeps_the_files_mode(path):
    path.chmod(0o600)
    (link := path.with_name("é" * 120)).symlink_to(path)
    thermostat_model().save(link)
    assert link.is_symlink()
    assert (path.stat().st_mode & 0o777, str(ethomata.load(path))) == (0o600, str(thermostat_model()))


@pytest.mark.parametrize("name", ["/", ".", "no/such/folder", "x" * 300])
def test_a_path_that_cannot_be_a_file_is_refused(name, tmp_path):
    with pytest.raises(InputError):
        walker_model().save(tmp_path / name)
