"""Ten million frames in 50 recordings: memory, accuracy against one recording, and runs that are stopped midway."""

import argparse
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

from benchmarks.jobs import FRAMES_PER_FILE
from benchmarks.speed import apart, measured

AGENTS, STOPS = 12, 5


def recalls(model, file, folder):
    measured("ethomata", "segment", model, file, "-o", folder / "frames.parquet")
    truth = pl.read_parquet(file).select("frame", "id", truth="action")
    scored = pl.read_parquet(folder / "frames.parquet").join(truth, on=["frame", "id"])
    by_action = scored.group_by("truth").agg((pl.col("action") == pl.col("truth")).mean()).sort("truth")
    return ", ".join(f"{action} {recall:.2%}" for action, recall in by_action.rows())


def stopped(words, after, how):
    """Seconds from the signal to the end of the process, or None if it had finished."""
    process = subprocess.Popen([sys.executable, "-m", "ethomata", *map(str, words)], stderr=subprocess.DEVNULL)
    time.sleep(after)
    began = time.perf_counter()
    process.send_signal(how)
    return time.perf_counter() - began if process.wait() else None


def stop_midway(words, seconds, how):
    """At evenly spread moments. Each run has another seed, so that none resumes the last."""
    output, waits, whole = words[-1], [], 0
    for stop in range(1, STOPS + 1):
        earlier, seed = output.read_bytes(), ["--seed", stop] if words[0] == "learn" else []
        if (wait := stopped([*words, *seed], seconds * stop / (STOPS + 1), how)) is not None:
            waits.append(wait)
            whole += output.read_bytes() == earlier
    print(f"{words[0]}, {how.name}: ends within {max(waits):.2f} s; earlier output whole in {whole} of {len(waits)}")


def main(folder, count):
    apart("record", folder, (count + 1) * FRAMES_PER_FILE, AGENTS)
    *files, unseen = sorted(folder.glob("run*.parquet"))
    model, study = folder / "model", ["--study", folder / "study.toml"]
    for used in (files[:1], files):
        learn = ["learn", *used, *study, "-o", model]
        segment = ["segment", model, *used, "-o", folder / "all.parquet"]
        frames, seconds = len(used) * FRAMES_PER_FILE, {}
        for verb, *words in (learn, segment):
            seconds[verb], peak, _ = measured("ethomata", verb, *words)
            print(f"{verb} {frames:,} frames: {seconds[verb]:.1f} s, {frames / seconds[verb]:,.0f}/s, {peak:.0f} MB")
        print("Recall on another recording:", recalls(model, unseen, folder), flush=True)
    stopped(learn, 0.7 * seconds["learn"], signal.SIGINT)
    print(f"learn again, after Ctrl-C at 70% of its time: {measured('ethomata', *learn)[0]:.1f} s")
    stop_midway(learn, seconds["learn"], signal.SIGINT)
    stop_midway(segment, seconds["segment"], signal.SIGKILL)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=int, default=50)
    # A shell's background job ignores Ctrl-C, and would pass that on to the commands.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), parser.parse_args().recordings)
