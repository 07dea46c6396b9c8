"""`label`: mark bouts in the browser, with proposals of what to mark next."""

import os
import threading
import time
import webbrowser
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ethomata.labelling.opening import open_desk
from ethomata.labelling.server import listening, serving
from ethomata.learning.options import Options
from ethomata.progress import say
from ethomata.study.loading import StudySource


def label(
    files: Any = None,
    output: str | os.PathLike[str] = "labels.csv",
    *,
    study: StudySource = None,
    labels: Any = None,
    video: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
    inputs: str | Iterable[str] = (),
    outputs: str | Iterable[str] = (),
    seed: int = 0,
    port: int = 0,
    browser: bool = True,
) -> Path:
    """Print the address of the labelling page, serve it until interrupted, and return the path of `output`.

    output: the labels file. Each change is saved to it at once, and labelling resumes from what it holds.
    labels: labels in any other file or form, to start from for recordings of which `output` has none.
    video: a file to play under the tracks, or one for each of several recordings, named after it.
    port: by default, any free one.
    """
    videos = [Path(video)] if isinstance(video, str | os.PathLike) else [*map(Path, video)]
    with listening(port) as listener:
        desk = open_desk(
            files,
            Path(output),
            study=study,
            labels=labels,
            videos=videos,
            inputs=inputs,
            outputs=outputs,
            seed=Options(seed=seed).seed,
        )
        with serving(desk, listener) as addresses, suppress(KeyboardInterrupt):
            print(addresses.lasting, flush=True)
            say(f"Label at that address. Every change is saved to {output} at once. Stop with Ctrl-C.")
            if browser:
                # Some browsers do not return until they are closed.
                threading.Thread(target=webbrowser.open, args=(addresses.once,), daemon=True).start()
            while True:
                time.sleep(3600)
    return Path(output)
