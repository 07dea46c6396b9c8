"""The argument of the commands that can use a cluster."""

from argparse import ArgumentParser


def add_scheduler(parser: ArgumentParser) -> None:
    parser.add_argument("--scheduler", dest="client", metavar="ADDRESS", help="share the work over a Dask cluster")
