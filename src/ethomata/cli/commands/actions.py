"""List a model's actions with descriptions and example bouts, or rename and merge them."""

import json
from argparse import ArgumentParser, Namespace

from ethomata.cli import arguments as shared
from ethomata.errors import InputError


def configure(parser: ArgumentParser) -> None:
    shared.add_model(parser)
    parser.add_argument(
        "--rename", nargs=2, action="append", default=[], metavar=("OLD", "NEW"), help="may be repeated"
    )
    parser.add_argument(
        "--merge",
        nargs="+",
        action="append",
        default=[],
        metavar=("NEW", "OLD"),
        help="report the OLD actions as one called NEW, after any renaming; may be repeated",
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="the edited model")
    shared.add_json(parser)


def run(arguments: Namespace) -> None:
    from ethomata.api.actions import ethogram, merge, rename
    from ethomata.api.model import load

    if bool(arguments.rename or arguments.merge) != bool(arguments.output):
        raise InputError("An edit and its output go together. Give --rename or --merge, and -o FILE.")
    if len(dict(arguments.rename)) < len(arguments.rename):
        raise InputError("One action is renamed twice. Give each OLD name once.")
    shared.check_outputs(arguments, arguments.output)
    model = load(arguments.model)
    if arguments.output:
        model = rename(model, dict(arguments.rename))
        for into, *names in arguments.merge:
            model = merge(model, names, into)
        model.save(arguments.output)
    listed = ethogram(model)
    print(json.dumps(listed.to_dict(), indent=2) if arguments.json else listed)
