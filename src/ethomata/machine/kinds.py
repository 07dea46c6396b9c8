"""The controllers and detectors that a model file may hold, under the names that it uses for them.

Each has a `check_against` method, which `Machine.check` calls on loading.
"""

from ethomata.actions.controller import Controller
from ethomata.actions.neighbours import NeighbourController
from ethomata.machine.blended import BlendedDetector
from ethomata.machine.detection import Detector

KINDS: dict[type, dict[str, type]] = {
    Controller: {"neighbours": NeighbourController},
    Detector: {"blended": BlendedDetector},
}
