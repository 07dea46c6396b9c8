"""Discovery without labels, beside hmmlearn (best of 10 starts) and a Gaussian mixture, both told the true count.

The real sets are credited in docs/figures/discovery.md.
"""

import argparse
import logging
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from hmmlearn.hmm import GaussianHMM
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import ethomata
from benchmarks.made_logs import GAITS, OUTPUTS, matched, robot_log, structureless_logs, walk, walks
from ethomata.examples import robot
from ethomata.machine.view import fit_view
from ethomata.recordings.reading import read_recordings
from ethomata.study.loading import load_study
from ethomata.world.episodes import joined
from ethomata.world.observing import observe

DATA = Path(__file__).parents[2] / "shared" / "data"
BEES = [DATA / "honeybee" / f"dance{number}.csv" for number in range(1, 7)]
ELK_KILOMETRES = 0.355, 3.36


def by_hmmlearn(values, lengths, count, implementation="scaling"):
    """Its "scaling" implementation is the faster one. Where every start of that underflows, "log" is used."""
    best, path = -np.inf, np.zeros(len(values), int)
    for start in range(10):
        try:
            model = GaussianHMM(count, "diag", n_iter=100, random_state=start, implementation=implementation)
            score = model.fit(values, lengths).score(values, lengths)
        except ValueError:
            continue  # This start collapsed.
        if score > best:
            best, path = score, model.predict(values, lengths)
    return by_hmmlearn(values, lengths, count, "log") if best == -np.inf and implementation != "log" else path


def standardised(values):
    values = np.nan_to_num(values - np.nanmean(values, axis=0))
    return values / np.where(values.std(0) > 0, values.std(0), 1)


def peers(values, count, lengths=None):
    if not WITH_PEERS:
        return {}
    values = standardised(values)
    mixture = GaussianMixture(count, n_init=10, random_state=0)
    return {"hmmlearn": by_hmmlearn(values, lengths, count), "mixture": mixture.fit_predict(values)}


def peers_on_tracks(files, study, count):
    """They get the motors that ethomata gets. Their rows are in the order of `segment`'s."""
    study = load_study(study)
    episodes = joined([observe(recording, study) for recording in read_recordings(files, study)])
    paths = peers(episodes.motors, count, episodes.lengths)
    return {name: path[episodes.rows >= 0] for name, path in paths.items()}


def discovered(files, **options):
    model = ethomata.learn(files, no_labels=True, **options)
    return model, model.segment(files)


def robots():
    scores, right = {}, 0
    for seed in range(100, 120):
        log = robot_log(seed)
        model, frames = discovered(log, outputs=OUTPUTS)
        for name, path in {"ethomata": frames["action"], **peers(log[OUTPUTS].to_numpy(), 6)}.items():
            scores.setdefault(name, []).append(adjusted_rand_score(log["action"], path))
        right += len(model.machine.actions) == 6
    print(f"Robot logs: the count is right on {right} of 20. Adjusted Rand:")
    for name, own in scores.items():
        print(f"  {name:9} mean {np.mean(own):.3f}, least {min(own):.3f}, {sum(np.array(own) >= 0.95)} reach 0.95")


def task():
    model = ethomata.learn(log := robot.record(), no_labels=True, inputs=robot.INPUTS, outputs=robot.OUTPUTS)
    collected = []
    for seed in range(1, 6):
        world, agent = robot.Robot(seed), model.agent(seed)
        for _ in range(6000):
            world.step(agent.step(world.senses()))
        collected.append((world.collected, int((robot.record(seed=seed)["load"].diff() > 0).sum())))
    score = adjusted_rand_score(log["action"], model.segment(log)["action"])
    ours, theirs = np.sum(collected, axis=0)
    print(f"Built-in robot: adjusted Rand {score:.3f}; in 5 new worlds {ours} blocks, its own program {theirs}")


def foraging():
    folder = DATA / "foraging"
    run, study = folder / "second.parquet", folder / "study.toml"
    model, frames = discovered(run, study=study)
    truth = pl.read_parquet(folder / "second_truth.parquet").select("frame", "id", truth="action")
    frames = frames.join(truth, on=["frame", "id"], maintain_order="left")
    print(f"Foraging: {len(model.machine.actions)} actions")
    for name, path in {"ethomata": frames["action"].to_numpy(), **peers_on_tracks(run, study, 4)}.items():
        rare = (frames["truth"] == "to_target").to_numpy()
        values, counts = np.unique(path[rare], return_counts=True)
        precision = counts.max() / (path == values[counts.argmax()]).sum()
        print(
            f"  {name:9} adjusted Rand {adjusted_rand_score(frames['truth'], path):.3f}; "
            f"the rare action's recall {counts.max() / rare.sum():.1%}, precision {precision:.1%}"
        )
    ours = [deliveries(model.simulate(run, frames=9000, seed=seed)) for seed in range(3)]
    print(f"  delivered in three runs: {ours}; in the recording {deliveries(pl.read_parquet(run))}")


def deliveries(tracks):
    at_base = ((pl.col("x") - 5) ** 2 + (pl.col("y") - 5) ** 2).sqrt() < 1.05
    let_go = pl.col("carrying").cast(pl.Int8).diff().over("id") < 0
    return len(tracks.filter(kind="agent").sort("id", "frame").filter(let_go & at_base))


def against_labels(title, files, truth, count, others, **options):
    print(f"{title}: frames matched")
    for asked in (count, None):
        model, frames = discovered(files, actions=asked, **options)
        how = f"told {count}" if asked else f"free, chose {len(model.machine.actions)}"
        print(f"  ethomata  {matched(truth, frames['action']):.1%} ({how})")
    for name, path in others.items():
        print(f"  {name:9} {matched(truth, path):.1%}")


def honeybee():
    study, truth = DATA / "honeybee" / "study.toml", pl.concat(pl.read_csv(dance)["action"] for dance in BEES)
    against_labels("Honeybee", BEES, truth, 3, peers_on_tracks(BEES, study, 3), study=study)


def mocap():
    log = pl.read_csv(path := DATA / "mocap6" / "log.csv")
    channels, lengths = log.columns[2:-1], log["recording"].rle().struct.field("len").to_numpy()
    against_labels("mocap6", path, log["action"], 12, peers(log[channels].to_numpy(), 12, lengths), outputs=channels)


def elk():
    path, study = DATA / "elk" / "tracks.csv", DATA / "elk" / "study.toml"
    step = (pl.col("x").diff() ** 2 + pl.col("y").diff() ** 2).sqrt().shift(-1).over("recording") / 1000
    tracks, frames = pl.read_csv(path).with_columns(step=step), discovered(path, study=study, actions=2)[1]
    print(f"Elk: mean steps in km, published {ELK_KILOMETRES}")
    for name, found in {"ethomata": frames["action"], **peers_on_tracks(path, study, 2)}.items():
        means = tracks.group_by(pl.Series("state", found)).agg(pl.mean("step"))["step"].sort()
        errors = zip(means, ELK_KILOMETRES, strict=False)
        print(f"  {name:9}", *(f"{mean:.3f} ({mean / published - 1:+.0%})" for mean, published in errors))


def noise():
    rng = np.random.default_rng(0)
    cases = {name: (log, log.columns) for name, log in structureless_logs(0).items()}
    cases |= {f"walk, jitter {jitter}": (walk(rng, [(1, 0)], jitter=jitter), ()) for jitter in (0, 0.3, 2)}
    print("One noisy action: actions found")
    for name, (table, outputs) in cases.items():
        print(f"  {name:18}{len(ethomata.learn(table, no_labels=True, outputs=outputs).machine.actions)}")


def differences():
    print(
        "Two recordings of the same three gaits: actions found, adjusted Rand, and the second's pace over the first's"
    )
    for second in ({"pace": 0.5}, {"pace": 10}, {"jitter": 0.1}, {"jitter": 0.3}, {"pace": 0.5, "jitter": 0.1}):
        tracks = walks(first={}, second=second)
        model, frames = discovered(tracks)
        one, other = (model.machine.training.pace(name, "0") for name in ("first", "second"))
        score = adjusted_rand_score(tracks["action"], frames["action"])
        print(f"  {second!s:32}{len(model.machine.actions)} {score:.2f} {other / one:.2f}")


def smoother():
    """Each of the two views is forced in turn."""
    cases = {}
    for jitter in (0, 0.1, 0.3, 0.6, 1):
        tracks = walk(np.random.default_rng(0), GAITS, 6000, jitter=jitter)
        cases[f"walk, jitter {jitter}"] = tracks, tracks["action"], None
    cases["honeybee"] = BEES, pl.concat(pl.read_csv(one)["action"] for one in BEES), DATA / "honeybee" / "study.toml"
    print("Frames matched, told 3 actions: raw steps, Kalman smoother, and which is chosen")
    for name, (files, truth, study) in cases.items():
        scores, views = [], []
        for smoothed in (False, True):

            def forced(episodes, smoothed=smoothed, views=views):
                views.append(fit_view(episodes))
                return replace(views[-1], smoothed=smoothed)

            with patch("ethomata.learning.pipeline.fit_view", forced):
                scores.append(matched(truth, discovered(files, study=study, actions=3)[1]["action"]))
        print(f"  {name:18}{scores[0]:.1%} {scores[1]:.1%} {'smoother' if views[0].smoothed else 'raw'}")


def speed():
    def seconds(*arguments):
        began = time.perf_counter()
        command = [sys.executable, "-m", "ethomata", "learn", *arguments, "--no-labels", "-o", Path(folder) / "model"]
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - began

    with tempfile.TemporaryDirectory() as folder:
        times = {}
        for rows in (1000, 10_000, 100_000):
            (log := robot_log(100, rows)).write_csv(path := Path(folder) / "log.csv")
            times[rows] = seconds(path, "--outputs", ",".join(OUTPUTS))
        walked = {}
        for frames in (1000, 10_000, 100_000):
            walk(np.random.default_rng(0), GAITS, frames).write_csv(path := Path(folder) / "walk.csv")
            walked[frames] = seconds(path)
        bees = min(seconds(*BEES, "--study", DATA / "honeybee" / "study.toml") for _ in range(2))
    print(f"The whole `learn`, warm: honeybee {bees:.1f} s")
    for name, own in {"a walk": walked, "a log": times}.items():
        print(f"  {name}: {own[10_000]:.1f} s on 10,000 rows, {own[100_000]:.1f} s on 100,000")
    if WITH_PEERS:
        began = time.perf_counter()
        by_hmmlearn(standardised(log[OUTPUTS].to_numpy()), None, 6)
        theirs = time.perf_counter() - began
        print(f"  hmmlearn's 10 starts on 100,000 rows: {theirs:.1f} s; ours is {times[100_000] / theirs:.2f} of that")


PARTS = {
    part.__name__: part for part in (robots, task, foraging, honeybee, mocap, elk, noise, differences, smoother, speed)
}
WITH_PEERS = True

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all if none is named")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    WITH_PEERS = not arguments.no_peers
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="sklearn|hmmlearn")
    with ethomata.quiet():
        for part in arguments.parts or PARTS:
            PARTS[part]()
