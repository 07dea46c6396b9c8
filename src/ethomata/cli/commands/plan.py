"""List the runs of actions that recur, and the plan as their order."""

import json
from argparse import ArgumentParser, Namespace

from ethomata.cli import arguments as shared


def configure(parser: ArgumentParser) -> None:
    shared.add_model(parser)
    shared.add_files(parser)
    shared.add_study(parser)
    shared.add_json(parser)


def run(arguments: Namespace) -> None:
    from ethomata.api.actions import plan

    found = plan(arguments.model, arguments.files, study=arguments.study)
    print(json.dumps(found.to_dict(), indent=2) if arguments.json else found)
