"""The `ethomata` process."""

import gc
import os
import sys

from ethomata.cli.main import INTERRUPTED, main


def run() -> None:
    # The libraries make many lasting objects. Searching them for garbage, early and at exit, takes a second.
    gc.set_threshold(100_000)
    status = main()
    if status == INTERRUPTED:
        # Drafts are gone by now, and threads that are still at work need not be waited for.
        os._exit(status)
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    run()
