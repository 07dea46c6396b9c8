"""Turn any format into the tidy table, cleaned."""

from argparse import ArgumentParser, Namespace

from ethomata.cli import arguments as shared


def configure(parser: ArgumentParser) -> None:
    shared.add_files(parser)
    shared.add_output(parser, "the table to write: .csv or .parquet")
    shared.add_study(parser)
    shared.add_labels(parser)
    shared.add_log_columns(parser)


def run(arguments: Namespace) -> None:
    from ethomata.api.convert import convert

    shared.check_outputs(arguments, arguments.output)
    options = {name: getattr(arguments, name) for name in ("study", "labels", "inputs", "outputs")}
    convert(arguments.files, arguments.output, **options)
