"""Run the model beside recordings, and say what it does and does not reproduce."""

import json
from argparse import ArgumentParser, Namespace

from ethomata.cli import arguments as shared


def configure(parser: ArgumentParser) -> None:
    shared.add_model(parser)
    shared.add_files(parser)
    shared.add_study(parser)
    shared.add_labels(parser)
    shared.add_seed(parser)
    shared.add_json(parser)


def run(arguments: Namespace) -> None:
    from ethomata.api.evaluate import evaluate

    options = {name: getattr(arguments, name) for name in ("study", "labels", "seed")}
    found = evaluate(arguments.model, arguments.files, **options)
    print(json.dumps(found.to_dict(), indent=2) if arguments.json else found)
