"""Find which rules, time budgets and speeds differ between groups of recordings."""

import json
from argparse import ArgumentParser, Namespace

from ethomata.cli import arguments as shared
from ethomata.errors import InputError


def configure(parser: ArgumentParser) -> None:
    shared.add_model(parser)
    shared.add_files(parser)
    shared.add_study(parser)
    parser.add_argument("--by", default="group", metavar="COLUMN", help="the sheet's column of groups")
    parser.add_argument(
        "--group",
        action="append",
        nargs="+",
        default=[],
        metavar=("NAME", "FILE"),
        help="a group and its files, in place of a sheet; repeat it for each group",
    )
    parser.add_argument(
        "--control",
        metavar="NAME",
        help='the group to set the others against (default: "control", or the first)',
    )
    parser.add_argument(
        "--unit",
        choices=("animal", "recording", "agent"),
        help="what counts as one observation (default: the sheet's animal, or else the recording)",
    )
    shared.add_json(parser)


def run(arguments: Namespace) -> None:
    from ethomata.api.compare import compare

    groups: dict[str, list[str]] = {}
    for name, *files in arguments.group:
        groups.setdefault(name, []).extend(files)
    if groups and arguments.files:
        raise InputError(f"{arguments.files[0]}: this file is in no group. Put it after a --group NAME.")
    found = compare(
        arguments.model,
        groups or arguments.files,
        study=arguments.study,
        by=arguments.by,
        control=arguments.control,
        unit=arguments.unit,
    )
    print(json.dumps(found.to_dict(), indent=2) if arguments.json else found)
