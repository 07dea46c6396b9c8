"""Arguments that several commands share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ethomata.errors import InputError


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file that `learn` wrote")


def add_files(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="tracks or logs; none if the study has a sheet"
    )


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
            flag, type=names, default=[], metavar="A,B", help=f"a log's {role} columns; * matches any"
        )


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="the same seed gives the same result"
    )


def add_output(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help=what)


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def check_outputs(arguments: Namespace, *outputs: str | None) -> None:
    """Refuse, before any long work, an output that cannot be written or that would replace an input."""
    given = [getattr(arguments, name, None) for name in ("model", "files", "study", "labels", "start")]
    taken = {
        Path(path).resolve()
        for paths in given
        if paths
        for path in ([paths] if isinstance(paths, str) else paths)
    }
    for output in filter(None, outputs):
        path = Path(output).resolve()
        if path in taken:
            raise InputError(
                f"{output}: this command also reads or writes that file. Give the output another name."
            )
        if path.is_dir() or not path.parent.is_dir():
            cause = "this is a folder" if path.is_dir() else f"there is no folder {Path(output).parent}"
            raise InputError(f"{output}: {cause}. Give a file name in a folder that exists.")
        taken.add(path)
