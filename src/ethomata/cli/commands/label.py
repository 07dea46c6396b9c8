"""Label bouts in the browser, with proposals of what to label next."""

from argparse import ArgumentParser, Namespace

from ethomata.cli import arguments as shared


def configure(parser: ArgumentParser) -> None:
    shared.add_files(parser)
    shared.add_output(parser, "the labels file to write and to resume from: .csv or .parquet")
    shared.add_study(parser)
    parser.add_argument(
        "--labels", action="append", metavar="FILE", help="labels to start from, in any form; may be repeated"
    )
    parser.add_argument(
        "--video",
        action="append",
        default=[],
        metavar="FILE",
        help="a video to play under the tracks; may be repeated, each named after its recording",
    )
    shared.add_log_columns(parser)
    shared.add_seed(parser)
    parser.add_argument("--port", type=int, default=0, metavar="N", help="on 127.0.0.1 (default: a free one)")
    parser.add_argument("--no-browser", dest="browser", action="store_false", help="only print the address")


def run(arguments: Namespace) -> None:
    from ethomata.api.label import label

    shared.check_outputs(arguments, arguments.output)
    options = ("study", "labels", "video", "inputs", "outputs", "seed", "port", "browser")
    label(arguments.files, arguments.output, **{name: getattr(arguments, name) for name in options})
