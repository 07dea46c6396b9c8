"""Print the machine as rules that a person can read."""

import json
from argparse import ArgumentParser, Namespace

from ethomata.cli import arguments as shared


def configure(parser: ArgumentParser) -> None:
    shared.add_model(parser)
    shared.add_json(parser)


def run(arguments: Namespace) -> None:
    from ethomata.api.model import load

    model = load(arguments.model)
    print(json.dumps(model.to_dict(), indent=2) if arguments.json else model)
