"""The `ethomata` command."""

import argparse
import io
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

from ethomata.cli import commands
from ethomata.errors import InputError
from ethomata.version import __version__

INTERRUPTED = 130
_IN_ORDER_OF_USE = (
    "demo",
    "check",
    "init",
    "convert",
    "label",
    "learn",
    "show",
    "segment",
    "simulate",
    "evaluate",
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ethomata",
        description="Watch agents, and get back the state machine that runs them.",
        epilog="New here? Run: ethomata demo",
    )
    parser.add_argument("--version", action="version", version=f"ethomata {__version__}")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    present = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in dict.fromkeys([*(name for name in _IN_ORDER_OF_USE if name in present), *present]):
        command = import_module(f"{commands.__name__}.{name}")
        own = choices.add_parser(name, help=str(command.__doc__).partition("\n")[0], description=command.__doc__)
        command.configure(own)
        own.add_argument("-q", "--quiet", action="store_true", help="no notes or progress bars")
        own.set_defaults(run=command.run)
    return parser


def _parsed(words: Sequence[str] | None) -> argparse.Namespace:
    """Files may stand before, between and after the options."""
    parser = build_parser()
    arguments, others = parser.parse_known_args(words)
    if others:
        if not isinstance(getattr(arguments, "files", None), list) or any(w.startswith("-") for w in others):
            parser.error(f"unrecognized arguments: {' '.join(others)}")
        arguments.files = [*arguments.files, *others]
    return arguments


def main(words: Sequence[str] | None = None) -> int:
    arguments = _parsed(words)
    from ethomata.progress import printable, quiet

    if isinstance(sys.stdout, io.TextIOWrapper):
        # An action's name may have letters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    # A scheduler's request to end is handled like Ctrl-C, so that drafts of outputs are removed.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with quiet() if arguments.quiet else nullcontext():
            arguments.run(arguments)
        sys.stdout.flush()
    except InputError as error:
        print(printable(str(error)), file=sys.stderr)
        return 2
    except MemoryError:
        print("Out of memory. Earlier outputs are unchanged. Try fewer frames or agents.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Earlier outputs are unchanged.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    finally:
        signal.signal(signal.SIGTERM, earlier)
    return 0
