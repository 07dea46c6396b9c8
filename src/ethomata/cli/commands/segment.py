"""Give the state and action of every agent at every frame."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from ethomata.cli import arguments as shared
from ethomata.cli.cluster import add_scheduler


def configure(parser: ArgumentParser) -> None:
    shared.add_model(parser)
    shared.add_files(parser)
    shared.add_output(parser, "a row for each agent and frame: .csv or .parquet")
    parser.add_argument("--bouts", metavar="FILE", help="also write bouts, in the form in which labels go in")
    shared.add_study(parser)
    add_scheduler(parser)


def run(arguments: Namespace) -> None:
    import polars as pl

    from ethomata.api.model import load
    from ethomata.api.segment import segmented_tables
    from ethomata.recordings.bouts import bouts_of
    from ethomata.recordings.writing import check_table_path, write_table

    shared.check_outputs(arguments, arguments.output, arguments.bouts)
    for path in filter(None, (arguments.output, arguments.bouts)):
        check_table_path(path)
    bouts = []

    def tables() -> Iterator[pl.DataFrame]:
        machine = load(arguments.model).machine
        for table in segmented_tables(machine, arguments.files, arguments.study, arguments.client):
            if arguments.bouts:
                bouts.append(bouts_of(table))
            yield table

    write_table(tables(), arguments.output)
    if arguments.bouts:
        write_table(bouts, arguments.bouts)
