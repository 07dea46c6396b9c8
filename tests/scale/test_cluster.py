import os
import signal

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ethomata
from ethomata.api import sources
from ethomata.cli.main import main
from ethomata.examples.foraging import STUDY

distributed = pytest.importorskip("distributed")
# Dask leaves sockets of killed workers to the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def test_a_cluster_gives_the_local_model_even_when_a_worker_is_killed(screen, small_sample, client, monkeypatch):
    local = ethomata.learn(screen, study=STUDY).to_dict()
    victims = list(client.run(os.getpid).values())[:1]
    spread = sources.spread

    def with_a_death(*arguments):
        for result in spread(*arguments):
            if victims:
                os.kill(victims.pop(), signal.SIGKILL)
            yield result

    monkeypatch.setattr(sources, "spread", with_a_death)
    assert ethomata.learn(screen, study=STUDY, client=client).to_dict() == local
    assert not victims


def test_the_command_segments_on_a_cluster_as_it_does_here(screen, client, tmp_path, monkeypatch):
    model = ethomata.learn(screen[0], study=STUDY)
    model.save(tmp_path / "model")
    monkeypatch.chdir(screen[0].parent)
    words = [
        "segment",
        str(tmp_path / "model"),
        *(file.name for file in screen),
        "-o",
        str(tmp_path / "f.parquet"),
    ]
    assert main([*words, "--scheduler", client.scheduler.address]) == 0
    assert_frame_equal(pl.read_parquet(tmp_path / "f.parquet"), model.segment(screen))


def test_bad_input_found_by_a_worker_is_the_same_clear_error(client, tmp_path):
    (tmp_path / "flat.csv").write_text("frame,x\n0,1\n1,2\n")
    with pytest.raises(ethomata.InputError, match=r"flat\.csv"):
        ethomata.learn(tmp_path / "flat.csv", client=client)
