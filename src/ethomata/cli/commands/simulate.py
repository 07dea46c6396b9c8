"""Run the machine as agents, and write their tracks."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator

from ethomata.cli import arguments as shared

_MOST_ROWS_DRAWN = 2_000_000


def _counts(text: str) -> list[tuple[str, int]]:
    try:
        return [(kind, int(count)) for kind, count in (part.rsplit("=", 1) for part in shared.names(text))]
    except ValueError:
        raise ArgumentTypeError(f'"{text}" is not KIND=COUNT. Write it like target=20') from None


def configure(parser: ArgumentParser) -> None:
    shared.add_model(parser)
    shared.add_output(parser, "tidy tracks with action and state: .csv or .parquet")
    parser.add_argument("--start", metavar="FILE", help="take agents and objects from this file's first frame")
    parser.add_argument("--agents", type=int, metavar="N", help="place this many agents at random instead")
    parser.add_argument("--objects", type=_counts, action="extend", metavar="KIND=N", help="and these objects")
    parser.add_argument("--frames", type=int, metavar="N", help="default: as many as --start has, else 1000")
    parser.add_argument("--animation", metavar="GIF", help="also draw the start of the first run")
    shared.add_study(parser)
    shared.add_seed(parser)


def run(arguments: Namespace) -> None:
    import polars as pl

    from ethomata.api.animate import animate, check_animation
    from ethomata.api.inputs import world_for
    from ethomata.api.model import load
    from ethomata.api.simulate import simulated_tables
    from ethomata.recordings.writing import write_table

    shared.check_outputs(arguments, arguments.output, arguments.animation)
    machine = load(arguments.model).machine
    if arguments.animation:
        check_animation(arguments.animation, machine.layout.spatial)
    options = {name: getattr(arguments, name) for name in ("study", "frames", "seed", "agents")}

    def tables() -> Iterator[pl.DataFrame]:
        drawn: list[pl.DataFrame] = []
        for table in simulated_tables(machine, arguments.start, objects=dict(arguments.objects or ()), **options):
            if arguments.animation and sum(map(len, drawn)) < _MOST_ROWS_DRAWN:
                drawn.append(table)
            yield table
        if arguments.animation:
            world = world_for(machine, arguments.study)
            animate(pl.concat(drawn), arguments.animation, study=world, actions=machine.action_names)

    write_table(tables(), arguments.output)
