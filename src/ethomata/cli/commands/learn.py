"""Learn the actions, and the machine that switches between them."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ethomata.cli import arguments as shared
from ethomata.cli.cluster import add_scheduler
from ethomata.errors import InputError

# `learn -o *.csv`, with the model's name forgotten, must not cost the first recording.
_DATA_SUFFIXES = ".csv .tsv .txt .parquet .toml .xlsx .h5 .hdf5 .slp .npy .npz .xml .boris .annot .bag .mcap"


def configure(parser: ArgumentParser) -> None:
    shared.add_files(parser)
    shared.add_output(parser, "the model to write")
    shared.add_study(parser)
    shared.add_labels(parser)
    parser.add_argument("--no-labels", action="store_true", help="ignore all labels, and discover the actions")
    parser.add_argument("--states", type=int, metavar="N", help="how many states (default: chosen)")
    parser.add_argument("--actions", type=int, metavar="N", help="how many actions (default: chosen)")
    shared.add_log_columns(parser)
    shared.add_seed(parser)
    add_scheduler(parser)
    published = parser.add_argument_group("variants of the published method")
    published.add_argument("--table", choices=["rules", "ranked", "unranked"], default="rules")
    published.add_argument("--search", choices=["grow", "em", "em+d"], default="grow")
    published.add_argument("--no-input-prior", dest="input_prior", action="store_false")


def run(arguments: Namespace) -> None:
    from ethomata.api.learn import learn

    shared.check_outputs(arguments, arguments.output)
    output = Path(arguments.output)
    if output.suffix.lower() in _DATA_SUFFIXES.split() and output.exists():
        raise InputError(f"{output}: the model would replace this file of data. Name it like model.ethomata.")
    options = ("study", "labels", "no_labels", "states", "actions", "seed", "inputs", "outputs", "client")
    published = ("table", "search", "input_prior")
    model = learn(arguments.files, **{name: getattr(arguments, name) for name in (*options, *published)})
    model.save(arguments.output)
    print(model)
