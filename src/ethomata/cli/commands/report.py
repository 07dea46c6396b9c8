"""Write a page that shows the machine, plays it beside the recordings, and judges it."""

from argparse import ArgumentParser, Namespace

from ethomata.cli import arguments as shared


def configure(parser: ArgumentParser) -> None:
    shared.add_model(parser)
    shared.add_files(parser)
    shared.add_output(parser, "one .html file, which works offline")
    shared.add_study(parser)
    shared.add_seed(parser)


def run(arguments: Namespace) -> None:
    from ethomata.api.report import report
    from ethomata.progress import say

    shared.check_outputs(arguments, arguments.output)
    report(arguments.model, arguments.files, arguments.output, study=arguments.study, seed=arguments.seed)
    say(f"Open {arguments.output} in a browser.")
