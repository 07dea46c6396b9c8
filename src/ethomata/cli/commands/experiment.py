"""Ask "what if": run the model many times with a change and without, and compare the outcomes."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from ethomata.cli import arguments as shared
from ethomata.cli.cluster import add_scheduler
from ethomata.cli.commands.simulate import _counts

_OPTIONS = (
    "study",
    "agents",
    "knock_out",
    "replace",
    "rival",
    "rivals",
    "deliveries",
    "frames",
    "replicates",
    "seed",
    "client",
)


def _rule(text: str) -> tuple[str, str]:
    name, equals, probability = text.rpartition("=")
    if not equals:
        raise ArgumentTypeError(f'"{text}" has no probability. Write it like "loiter -> explore = 0.01"')
    return name.strip(), probability.strip()


def configure(parser: ArgumentParser) -> None:
    shared.add_model(parser)
    parser.add_argument("--start", metavar="FILE", help="take agents and objects from this file's first frame")
    changes = parser.add_argument_group("what to change")
    changes.add_argument("--study", metavar="TOML", help="another arena, or other places")
    changes.add_argument("--agents", type=int, metavar="N", help="another group size")
    changes.add_argument("--objects", type=_counts, action="extend", metavar="KIND=N", help="objects, at random")
    changes.add_argument(
        "--knock-out",
        type=shared.names,
        action="extend",
        default=[],
        metavar="NAME",
        help="a trigger, a sense, or a thing such as neighbour",
    )
    changes.add_argument(
        "--rule",
        type=_rule,
        action="append",
        metavar="RULE=P",
        help='a new probability, as in "loiter -> explore when bumped = 0.5"; x2 doubles it',
    )
    changes.add_argument("--replace", metavar="ID", help="the model takes this agent's place; the rest are replayed")
    changes.add_argument("--rival", metavar="MODEL", help="a second model in the same world")
    changes.add_argument("--rivals", type=int, metavar="N", help="how many agents it runs; default: half")
    parser.add_argument("--deliveries", type=int, metavar="N", help="also measure the time to this many")
    parser.add_argument("--frames", type=int, metavar="N", help="default: as many as --start has, else 1000")
    parser.add_argument("--replicates", type=int, default=20, metavar="N", help="runs of each condition (20)")
    parser.add_argument("--no-control", action="store_true", help="make only the runs with the changes")
    parser.add_argument("-o", "--output", metavar="FILE", help="also write the tracks of one changed run")
    add_scheduler(parser)
    shared.add_seed(parser)
    shared.add_json(parser)


def run(arguments: Namespace) -> None:
    from ethomata.api.experiment import experiment
    from ethomata.recordings.writing import check_table_path, write_table

    if arguments.output:
        shared.check_outputs(Namespace(**vars(arguments), files=arguments.rival), arguments.output)
        check_table_path(arguments.output)
    found = experiment(
        arguments.model,
        arguments.start,
        objects=dict(arguments.objects or ()),
        rules=dict(arguments.rule or ()),
        control=not arguments.no_control,
        tracks=bool(arguments.output),
        **{name: getattr(arguments, name) for name in _OPTIONS},
    )
    if found.tracks is not None:
        write_table([found.tracks], arguments.output)
    print(json.dumps(found.to_dict(), indent=2) if arguments.json else found)
