"""Parts of verbs that have a peer of their own. Each gives its frames, our seconds and the peer's."""

import numpy as np

import ethomata
from benchmarks import engine, reading
from ethomata.actions.controller import Situation
from ethomata.actions.neighbours import NEIGHBOURS
from ethomata.recordings.reading import read_recordings
from ethomata.world.observing import observe


def fit(folder):
    """One EM iteration at four states, against the faster of two ways to run dynamax."""
    ours, peers = engine.iteration_seconds(4, 4)
    return sum(engine.LENGTHS), ours, min(peers[:2])


def neighbours(folder):
    """The largest controller draws a step for every recorded frame. pykdtree only finds the neighbours."""
    from pykdtree.kdtree import KDTree

    machine = ethomata.load(folder / "model").machine
    (recording,) = read_recordings(folder / "run00.parquet", machine.study)
    episodes = observe(recording, machine.study)
    features = machine.features.of_tracks(episodes.senses, episodes.motors, episodes.lengths)
    controller = max((action.controller for action in machine.actions), key=lambda one: one.examples.size)
    situation = Situation(**dict.fromkeys(Situation._fields) | {"features": features})
    rows, rng = np.arange(len(features)), np.random.default_rng(0)
    tree = KDTree((controller.examples * controller.weights).astype(np.float32))
    queries = (features[:, controller.used] * controller.weights).astype(np.float32)
    ours = engine.best_seconds(lambda: controller.act(situation, rows, rng), 3)
    return len(rows), ours, engine.best_seconds(lambda: tree.query(queries, NEIGHBOURS), 3)


def poses(folder):
    """A DeepLabCut table of two animals with nine points each. Ours includes the cleaning."""
    reading.write_poses(folder)
    loaders = (reading.read, reading.load_with_movement)
    return 2 * reading.FRAMES, *(engine.best_seconds(lambda load=load: load(folder / "dlc.csv"), 3) for load in loaders)
