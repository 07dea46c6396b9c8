"""Arguments that several commands share."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from ethomata.errors import InputError


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file that `learn` wrote")


def add_files(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="tracks or logs; none if the study has a sheet")


def add_study(parser: ArgumentParser) -> None:
    parser.add_argument("--study", metavar="TOML", help="the arena, places, objects, triggers and frame rate")


def add_labels(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--labels",
        action="append",
        metavar="FILE",
        help="bouts that replace every action column; may be repeated",
    )


def add_log_columns(parser: ArgumentParser) -> None:
    for flag, role in (("--inputs", "sense"), ("--outputs", "motor")):
        parser.add_argument(
            flag,
            type=names,
            action="extend",
            default=[],
            metavar="A,B",
            help=f"a log's {role} columns; * matches any",
        )


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the same seed gives the same result")


def add_output(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help=what)


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def check_outputs(arguments: Namespace, *outputs: str | None) -> None:
    """Refuse, before any long work, an output that cannot be written or that would replace an input."""
    from ethomata.saving import writable

    written: list[Path] = []
    for output in filter(None, outputs):
        path = writable(output)
        if path in written or (path.exists() and any(map(path.samefile, _files_read(arguments)))):
            raise InputError(f"{output}: this command also reads or writes that file. Give the output another name.")
        written.append(path)


def _files_read(arguments: Namespace) -> list[Path]:
    """With those that wildcards, folders and the study's sheet stand for."""
    from ethomata.recordings.reading import files_of, listed, plan_reading
    from ethomata.study.loading import load_study

    given = {name: getattr(arguments, name, None) for name in ("model", "files", "study", "labels", "start")}
    paths = [path for value in given.values() for path in listed(value)]
    # What is wrong with an input is for the command itself to say.
    for files in (given["files"] or given["start"], None):
        with suppress(InputError):
            paths += files_of(plan_reading(files, load_study(given["study"]), use_labels=False))
    return [path for path in paths if isinstance(path, Path) and os.path.isfile(path)]  # noqa: PTH113
