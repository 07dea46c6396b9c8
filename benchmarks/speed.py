"""Time every verb, by command and from Python, against the fastest peer, worst ratio first.

Each job runs in a process of its own. A peer that would take too long is timed at the largest size at which it ran
and scaled in proportion, marked *.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from benchmarks.jobs import FRAMES_PER_FILE, job, record

VERBS = "learn discover segment simulate check init convert show export evaluate compare report".split()  # noqa: SIM905
PEERS = {"learn": "hmmlearn", "discover": "hmmlearn", "segment": "scikit-learn", "simulate": "Mesa"}
MOST_FOR_PEER = {"hmmlearn": 200_000, "scikit-learn": 10_000_000, "Mesa": 5000}
PARTS = {"fit": "dynamax", "neighbours": "pykdtree", "poses": "movement"}
CASE_FOR_PARTS = (200_000, 12)
JUDGING, FEWEST_JUDGED = ("evaluate", "report"), 10
HEADER = f"{'job':11}{'door':8}{'frames':>11}{'agents':>7}{'seconds':>9}{'peak MB':>8}  peer, and its time over ours"


def measured(*words):
    """Seconds, peak megabytes and standard output of a process."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", *map(str, words)], stdout=output, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0), errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{words} failed:\n{errors.read()}")
        return seconds, usage.ru_maxrss / 1024, output.read()


def apart(name, folder, frames, agents):
    """Peak megabytes and the result of `inside`."""
    _, peak, said = measured("benchmarks.speed", "--inside", json.dumps([name, str(folder), frames, agents]))
    return peak, json.loads(said.splitlines()[-1])


def inside(name, folder, frames, agents):
    """The Python door is timed warm, on its second call, unless the job is large."""
    if name == "record":
        return record(Path(folder), frames, agents)
    if name in PARTS:
        return getattr(import_module("benchmarks.parts"), name)(Path(folder))
    call = job(name, Path(folder), frames, agents)[1]
    for _ in range(2 if frames <= FRAMES_PER_FILE else 1):
        began = time.perf_counter()
        call()
    return time.perf_counter() - began


def peer_seconds(verb, folder, frames, agents, known):
    """By door. A peer's start-up is counted for the command, but not the training of its classifier."""
    name, scale = "learn" if verb == "discover" else verb, 1.0
    smaller = [size for other, size, count in known if (other, count) == (name, agents) and size < frames]
    if frames > MOST_FOR_PEER[PEERS[verb]] and smaller:
        scale, frames = frames / max(smaller), max(smaller)
    elif (name, frames, agents) not in known:
        work = float(measured("benchmarks.peers", name, folder)[2])
        known[name, frames, agents] = work, measured("benchmarks.peers", name)[0]
    work, start_up = known[name, frames, agents]
    return {"command": work * scale + start_up, "python": work * scale}, PEERS[verb] + "*" * (scale > 1)


def row(name, door, frames, agents, seconds, peak, peer=None, theirs=float("inf")):
    against = f"{peer} {theirs:.3g} s, {theirs / seconds:.1f}x" if peer else "none"
    line = f"{name:11}{door:8}{frames:>11,}{agents:>7}{seconds:9.3g}{peak:>8}  {against}"
    print(line, file=sys.stderr, flush=True)
    return theirs / seconds, line


def rows_of_case(folder, case, arguments, known):
    apart("record", folder, *case)
    # The other verbs need the model that the command writes.
    if "learn" not in arguments.verbs or "command" not in arguments.doors:
        measured("ethomata", *job("learn", folder, *case)[0])
    for verb in sorted(set(arguments.verbs), key=VERBS.index):
        if verb in JUDGING and case[0] // case[1] < FEWEST_JUDGED:
            yield float("inf"), f"{verb:19}{case[0]:>11,}{case[1]:>7}  refused: {case[0] // case[1]} frames per agent"
            continue
        theirs, peer = peer_seconds(verb, folder, *case, known) if arguments.peers and verb in PEERS else ({}, None)
        for door in arguments.doors:
            (folder / "drafts").mkdir()
            if door == "command":
                seconds, peak, _ = measured("ethomata", *job(verb, folder, *case)[0])
            else:
                peak, seconds = apart(verb, folder, *case)
            shutil.rmtree(folder / "drafts")
            yield row(verb, door, *case, seconds, round(peak), peer, theirs.get(door, float("inf")))
    for name, peer in PARTS.items() if arguments.peers and case == CASE_FOR_PARTS else ():
        frames, seconds, theirs = apart(name, folder, *case)[1]
        yield row(name, "python", frames, "", seconds, "", peer, theirs)


def main(arguments):
    rows, known = [], {}
    for agents in arguments.agents:
        for frames in sorted(arguments.frames):
            with tempfile.TemporaryDirectory() as folder:
                rows += rows_of_case(Path(folder), (frames, agents), arguments, known)
    print(HEADER, *(line for _, line in sorted(rows, key=lambda pair: pair[0])), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, nargs="+", default=[5000, 200_000, 10_000_000])
    parser.add_argument("--agents", type=int, nargs="+", default=[1, 12, 1000])
    parser.add_argument("--verbs", nargs="+", default=VERBS, choices=VERBS)
    parser.add_argument("--doors", nargs="+", default=["command", "python"], choices=["command", "python"])
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    parser.add_argument("--inside", type=json.loads, help=argparse.SUPPRESS)
    given = parser.parse_args()
    print(json.dumps(inside(*given.inside))) if given.inside else main(given)
