"""Watch agents, and get back the state machine that runs them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ethomata.version import __version__ as __version__

# Imported on first use, so that the command answers at once.
_HOMES = {
    "InputError": "errors",
    "Model": "api.model",
    "animate": "api.animate",
    "check": "api.check",
    "compare": "api.compare",
    "convert": "api.convert",
    "demo": "api.demo",
    "environment": "api.environment",
    "ethogram": "api.actions",
    "evaluate": "api.evaluate",
    "experiment": "api.experiment",
    "export": "api.export",
    "init": "api.init",
    "label": "api.label",
    "learn": "api.learn",
    "load": "api.model",
    "merge": "api.actions",
    "plan": "api.actions",
    "quiet": "progress",
    "rename": "api.actions",
    "report": "api.report",
    "segment": "api.model",
    "show": "api.model",
    "simulate": "api.model",
}

if TYPE_CHECKING:
    from ethomata import iohmm as iohmm
    from ethomata.api.actions import ethogram as ethogram
    from ethomata.api.actions import merge as merge
    from ethomata.api.actions import plan as plan
    from ethomata.api.actions import rename as rename
    from ethomata.api.animate import animate as animate
    from ethomata.api.check import check as check
    from ethomata.api.compare import compare as compare
    from ethomata.api.convert import convert as convert
    from ethomata.api.demo import demo as demo
    from ethomata.api.environment import environment as environment
    from ethomata.api.evaluate import evaluate as evaluate
    from ethomata.api.experiment import experiment as experiment
    from ethomata.api.export import export as export
    from ethomata.api.init import init as init
    from ethomata.api.label import label as label
    from ethomata.api.learn import learn as learn
    from ethomata.api.model import Model as Model
    from ethomata.api.model import load as load
    from ethomata.api.model import segment as segment
    from ethomata.api.model import show as show
    from ethomata.api.model import simulate as simulate
    from ethomata.api.report import report as report
    from ethomata.errors import InputError as InputError
    from ethomata.progress import quiet as quiet


def __getattr__(name: str) -> Any:
    if name == "iohmm":
        return import_module("ethomata.iohmm")
    if name in _HOMES:
        return getattr(import_module(f"ethomata.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'ethomata' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, "iohmm", "__version__"]
