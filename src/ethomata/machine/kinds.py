"""The controllers and detectors that a model file may hold, under the names that it uses for them.

Each has a `check_against` method, which `Machine.check` calls on loading.
"""

from ethomata.actions.controller import Controller
from ethomata.actions.linear_controller import LinearController
from ethomata.actions.neighbours import NeighbourController
from ethomata.machine.blended import BlendedDetector
from ethomata.machine.detection import Detector
from ethomata.machine.discovered import ExtendedDetector, LawDetector, PooledDetector

KINDS: dict[type, dict[str, type]] = {
    Controller: {"neighbours": NeighbourController, "linear": LinearController},
    Detector: {
        "blended": BlendedDetector,
        "laws": LawDetector,
        "pooled": PooledDetector,
        "extended": ExtendedDetector,
    },
}
