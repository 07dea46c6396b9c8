"""Time every verb, by command and from Python, against the fastest peer, worst ratio first.

The world is a round arena with obstacles, which guided no default. Peers that would take too long are timed at the
largest size at which they were run and scaled in proportion, marked *.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STUDY = """
fps = 25
[arena]
circle = { at = [6, 6], radius = 6 }
obstacles = [{ circle = { at = [3, 8], radius = 0.6 } }, { rectangle = [8, 2.5, 9, 3] }]
[agent]
radius = 0.04
[places.base]
at = [6, 6]
[objects.target]
sight = { range = 1.4, angle = 120 }
reach = 0.1
deliver_to = { place = "base", within = 1.0 }
[triggers]
bumped = "wall_distance < 0.1 or neighbour_distance < 0.1"
holding = "carrying"
sees_target = "target_visible"
at_base = "base_distance < 0.85"
"""
FRAMES_PER_FILE = 200_000
PEERS = {"learn": "hmmlearn", "discover": "hmmlearn", "segment": "scikit-learn", "simulate": "Mesa"}
MOST_FOR_PEER = {"hmmlearn": 200_000, "scikit-learn": 10_000_000, "Mesa": 5000}
VERBS = ["learn", "discover", "segment", "simulate", "check", "init", "convert", "show", "export"]
VERBS += ["evaluate", "compare", "report"]


def record(folder, frames, agents):
    """`frames` agent-frames in files of at most FRAMES_PER_FILE."""
    import numpy as np

    from ethomata.examples import foraging
    from ethomata.simulation.runs import Simulation
    from ethomata.study.loading import load_study

    (folder / "study.toml").write_text(STUDY)
    study, rng = load_study(folder / "study.toml"), np.random.default_rng(17)
    files = max(frames // FRAMES_PER_FILE, 1)
    for first in range(0, files, 10):
        names = [f"run{index:02}" for index in range(first, min(first + 10, files))]
        starts = [foraging.fresh_start(name, rng, study, agents) for name in names]
        simulation = Simulation(foraging.true_machine(study), study, starts, rng)
        length = frames // files // agents
        pieces = [simulation.table(simulation.advance(min(20_000, length - at))) for at in range(0, length, 20_000)]
        for name in names:
            tracks = pieces[0].filter(recording=name)
            for piece in pieces[1:]:
                tracks = tracks.vstack(piece.filter(recording=name))
            tracks.drop("state").write_parquet(folder / f"{name}.parquet")


def job(verb, folder, frames, agents):
    """The command's words, and the Python call."""
    import ethomata

    files, study, model = (
        sorted(map(str, folder.glob("run*.parquet"))),
        str(folder / "study.toml"),
        str(folder / "model"),
    )
    out, length, groups = folder / "out", str(frames // agents), {"a": files[::2], "b": files[1::2] or files}
    return {
        "learn": (
            ["learn", *files, "--study", study, "-o", model],
            lambda: ethomata.learn(files, study=study),
        ),
        "discover": (
            ["learn", *files, "--study", study, "--no-labels", "-o", out],
            lambda: ethomata.learn(files, study=study, no_labels=True),
        ),
        "segment": (
            ["segment", model, *files, "-o", f"{out}.parquet"],
            lambda: ethomata.segment(model, files),
        ),
        "simulate": (
            ["simulate", model, "--start", files[0], "--frames", length, "-o", f"{out}.parquet"],
            lambda: ethomata.simulate(model, files[0], frames=int(length)),
        ),
        "check": (["check", *files, "--study", study], lambda: ethomata.check(files, study=study)),
        "init": (["init", *files, "-o", f"{out}/study.toml"], lambda: ethomata.init(files)),
        "convert": (
            ["convert", *files, "--study", study, "-o", f"{out}.parquet"],
            lambda: ethomata.convert(files, study=study),
        ),
        "show": (["show", model], lambda: ethomata.show(model)),
        "export": (
            ["export", model, "--to", "python", "-o", f"{out}.py"],
            lambda: ethomata.load(model).export("python"),
        ),
        "evaluate": (["evaluate", model, *files], lambda: ethomata.evaluate(model, files)),
        "compare": (
            ["compare", model, *(word for name, own in groups.items() for word in ("--group", name, *own))],
            lambda: ethomata.compare(model, groups),
        ),
        "report": (
            ["report", model, *files, "-o", f"{out}.html"],
            lambda: ethomata.load(model).report(files, f"{out}.html"),
        ),
    }[verb]


def measured(*words):
    """Seconds, peak megabytes and standard output of a process."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", *map(str, words)], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, status
        output.seek(0), errors.seek(0)
        if status:
            raise SystemExit(f"{words} failed:\n{errors.read()}")
        return seconds, usage.ru_maxrss / 1024, output.read()


def peer_seconds(verb, folder, frames, agents, known):
    """By door. A peer's start-up is counted for the command, but not the training of its classifier."""
    if verb not in PEERS:
        return None
    name, scale = "learn" if verb == "discover" else verb, 1.0
    smaller = [size for other, size, count in known if (other, count) == (name, agents) and size < frames]
    if frames > MOST_FOR_PEER[PEERS[verb]] and smaller:
        scale, frames = frames / max(smaller), max(smaller)
    elif (name, frames, agents) not in known:
        work = float(measured("benchmarks.peers", name, folder)[2])
        known[name, frames, agents] = work, measured("benchmarks.peers", name)[0]
    work, start_up = known[name, frames, agents]
    return {"command": work * scale + start_up, "python": work * scale, "scaled": scale > 1}


def main(arguments):
    rows, known = [], {}
    for agents in arguments.agents:
        for frames in arguments.frames:
            with tempfile.TemporaryDirectory() as name:
                folder, case = Path(name), (frames, agents)
                measured("benchmarks.speed", "--inside", json.dumps(["record", name, *case]))
                for verb in dict.fromkeys(["learn", *arguments.verbs]):
                    (folder / "out").mkdir() if verb == "init" else None
                    peer = peer_seconds(verb, folder, *case, known) if arguments.peers else None
                    for door in (
                        arguments.doors if verb != "learn" else {"command": 0, **dict.fromkeys(arguments.doors)}
                    ):
                        if door == "command":
                            seconds, peak, _ = measured("ethomata", *job(verb, folder, *case)[0])
                        else:
                            _, peak, said = measured("benchmarks.speed", "--inside", json.dumps([verb, name, *case]))
                            seconds = float(said)
                        ratio = peer[door] / seconds if peer else float("inf")
                        against = (
                            f"{PEERS[verb]} {peer[door]:.2f} s{'*' * peer['scaled']}, {ratio:.1f}x" if peer else "none"
                        )
                        rows.append(
                            (
                                ratio,
                                f"{verb:9}{door:8}{frames:>11,}{agents:>7,}{seconds:9.2f}{peak:8.0f}  {against}",
                            )
                        )
                        print(rows[-1][1], file=sys.stderr, flush=True)
                    shutil.rmtree(folder / "out", ignore_errors=True)
    print(f"{'verb':9}{'door':8}{'frames':>11}{'agents':>7}{'seconds':>9}{'peak MB':>8}  peer, and its time over ours")
    print(*(line for _, line in sorted(rows, key=lambda row: row[0])), sep="\n")


def inside(verb, folder, frames, agents):
    """In a process of its own. The Python door is timed warm: a small job runs once before."""
    if verb == "record":
        return record(Path(folder), frames, agents)
    call = job(verb, Path(folder), frames, agents)[1]
    for _ in range(2 if frames <= FRAMES_PER_FILE else 1):
        began = time.perf_counter()
        call()
    return print(time.perf_counter() - began)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, nargs="+", default=[5000, 200_000, 10_000_000])
    parser.add_argument("--agents", type=int, nargs="+", default=[1, 12, 1000])
    parser.add_argument("--verbs", nargs="+", default=VERBS, choices=VERBS)
    parser.add_argument("--doors", nargs="+", default=["command", "python"], choices=["command", "python"])
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    parser.add_argument("--inside", type=json.loads, help=argparse.SUPPRESS)
    given = parser.parse_args()
    inside(*given.inside) if given.inside else main(given)
