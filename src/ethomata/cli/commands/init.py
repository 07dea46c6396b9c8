"""Draft a commented study from the data, and a sheet of recordings if there are several."""

from argparse import ArgumentParser, Namespace

from ethomata.cli import arguments as shared


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="tracks or logs, and their files of labels")
    shared.add_output(parser, "the study to write")
    shared.add_labels(parser)
    shared.add_log_columns(parser)


def run(arguments: Namespace) -> None:
    from ethomata.api.init import init

    shared.check_outputs(arguments, arguments.output)
    options = {name: getattr(arguments, name) for name in ("labels", "inputs", "outputs")}
    init(arguments.files, arguments.output, **options)
