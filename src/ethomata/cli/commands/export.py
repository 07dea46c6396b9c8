"""Write the model as a Python program, an SCXML statechart or a diagram."""

from argparse import ArgumentParser, Namespace

from ethomata.cli import arguments as shared


def configure(parser: ArgumentParser) -> None:
    shared.add_model(parser)
    parser.add_argument(
        "--to",
        metavar="FORMAT",
        help="python, scxml, mermaid, dot or svg (default: by the output's extension)",
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="the file to write (default: standard output)")


def run(arguments: Namespace) -> None:
    from ethomata.api.export import export

    shared.check_outputs(arguments, arguments.output)
    text = export(arguments.model, arguments.to, arguments.output)
    if arguments.output is None:
        print(text, end="")
