import os
import pickle
import subprocess
import sys
import zipfile

import h5py
import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from recordings import made_files
from recordings.made_files import pose, read, tidy, written

from ethomata.errors import InputError
from ethomata.recordings import pickles

BINARY = ["dlc.h5", "sleap.h5", "a.slp", "a.npy", "a.npz", "a.parquet", "a.xlsx"]
TEXT = ["dlc.csv", "a.csv", "boris.tsv"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, animals = tmp_path_factory.mktemp("sound"), {"a": pose(12)}
    made_files.deeplabcut_csv(folder / "dlc.csv", animals)
    made_files.deeplabcut_h5(folder / "dlc.h5", animals)
    made_files.sleap_analysis(folder / "sleap.h5", animals)
    made_files.sleap_project(folder / "a.slp", animals)
    made_files.boris(folder / "boris.tsv", [("a0", "walk", 0, 0.1), ("a1", "rest", 0.2, 0.3)])
    np.save(folder / "a.npy", {"trajectories": np.ones((5, 2, 2)), "frames_per_second": 30})
    np.savez(folder / "a.npz", frame=np.arange(5), X=np.ones(5), Y=np.ones(5))
    tidy(12).write_parquet(folder / "a.parquet")
    tidy(12).with_columns(time=pl.col("frame") / 8).drop("frame").write_csv(folder / "a.csv", float_precision=3)
    tidy(12).write_excel(folder / "a.xlsx")
    return folder


def attempt(folder, name, content):
    (path := folder / f"changed_{name}").write_bytes(content)
    return read(tidy(12), labels=path) if "boris" in name else read(path)


@pytest.mark.parametrize("name", BINARY)
def test_a_truncated_or_empty_file_is_refused_by_name(folder, name):
    content = (folder / name).read_bytes()
    assert attempt(folder, name, content)
    for share in 0, 0.01, 0.3, 0.6, 0.95:
        with pytest.raises(InputError, match=f"changed_{name}"):
            attempt(folder, name, content[: int(share * len(content))])


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.xlsx", *TEXT])
@given(
    st.lists(
        st.tuples(
            st.floats(0, 1, exclude_max=True),
            st.binary(max_size=3) | st.sampled_from([b",", b"\n", b'"', b"-", b"e99", b"\t"]),
        ),
        min_size=1,
        max_size=3,
    )
)
def test_a_garbled_file_is_read_or_refused_in_one_line(folder, name, changes):
    content = bytearray((folder / name).read_bytes())
    for share, new in changes:
        content[(at := int(share * len(content))) : at + 1] = new
    try:
        for recording in attempt(folder, name, content):
            assert not recording.table.select("id", "frame").is_duplicated().any()
    except InputError as error:
        assert f"changed_{name}" in str(error)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_no_file_s_pickle_runs_code(tmp_path):
    trap = Trap(tmp_path / "sprung")
    np.save(tmp_path / "a.npy", {"trajectories": trap})
    np.savez(tmp_path / "a.npz", frame=np.array([trap]), X=np.ones(1), Y=np.ones(1))
    (tmp_path / "a.pickle").write_bytes(pickle.dumps(trap))
    with h5py.File(made_files.deeplabcut_h5(tmp_path / "a.h5", {None: pose(3)}), "a") as file:
        file["df_with_missing/table"].attrs["values_block_0_kind"] = np.bytes_(pickle.dumps([trap], 0))
    for path in sorted(tmp_path.iterdir()):
        with pytest.raises(InputError):
            read(path)
    assert not trap.path.exists()


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(PLAIN, st.integers(0, 5))
def test_plain_data_comes_out_of_a_pickle_as_python_reads_it(value, protocol):
    assert pickles.contents(pickle.dumps(value, protocol)) == value


def test_a_file_cannot_point_at_data_in_another(tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as other, h5py.File(tmp_path / "a.h5", "w") as file:
        other["tracks"] = np.ones((5, 1, 2))
        file["trajectories"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "tracks")
    with pytest.raises(InputError, match="does not hold its own"):
        read(tmp_path / "a.h5")


REFUSER = """
import resource, sys
from ethomata.cli.main import main
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
print([main(["check", path]) for path in sys.argv[1:]])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_a_small_file_that_claims_to_be_huge_is_refused_under_a_memory_cap(tmp_path):
    with h5py.File(tmp_path / "hollow.h5", "w") as file:
        file.create_dataset("trajectories", (10**9, 8, 2), "f8", chunks=(100, 8, 2))
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "frame")
        sheet.write(1_000_000, 16_000, 1)
    with zipfile.ZipFile(tmp_path / "packed.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("frame.npy", b"0" * 1000)
        archive.filelist[0].file_size = 2**31
    with (tmp_path / "deep.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|O", "fortran_order": False, "shape": ()})
        file.write(b"\x80\x02})" + b"\x85" * 100_000 + b"r\xff\xff\xff\x7fNs.")
    written(tmp_path / "line.csv", "x" * 5_000_000)
    written(tmp_path / "wide.csv", "x," * 30_000)
    causes = {
        "hollow.h5": "unpack",
        "far.xlsx": "unpack",
        "packed.npz": "unpack",
        "deep.npy": "no trajectories",
        "line.csv": "4 MiB",
        "wide.csv": "20,000 columns",
    }
    paths = [str(tmp_path / name) for name in causes]
    threads = dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"], "2")
    done = subprocess.run(
        [sys.executable, "-c", REFUSER, *paths],
        capture_output=True,
        text=True,
        env=os.environ | threads,
        check=True,
    )
    assert done.stdout.strip() == str([2] * len(paths))
    for line, cause in zip(done.stderr.splitlines(), causes.values(), strict=True):
        assert cause in line
