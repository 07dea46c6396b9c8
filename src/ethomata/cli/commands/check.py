"""Tell what was read from the files, and what was mended."""

import json
from argparse import ArgumentParser, Namespace

from ethomata.cli import arguments as shared


def configure(parser: ArgumentParser) -> None:
    shared.add_files(parser)
    shared.add_study(parser)
    shared.add_labels(parser)
    shared.add_log_columns(parser)
    shared.add_json(parser)


def run(arguments: Namespace) -> None:
    from ethomata.api.check import check

    options = {name: getattr(arguments, name) for name in ("study", "labels", "inputs", "outputs")}
    found = check(arguments.files, **options)
    print(json.dumps(found.to_dict(), indent=2) if arguments.json else found)
