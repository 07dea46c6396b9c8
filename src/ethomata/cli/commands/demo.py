"""Do the whole job on the built-in foraging world."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", default="ethomata-demo", metavar="DIR", help="default: %(default)s")


def run(arguments: Namespace) -> None:
    from ethomata.api.demo import demo

    demo(arguments.output)
