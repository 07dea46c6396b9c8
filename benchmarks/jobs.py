"""The verbs that `benchmarks.speed` times, and their world: a round arena with obstacles, which guided no default."""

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

    files = sorted(map(str, folder.glob("run*.parquet")))
    study, model = str(folder / "study.toml"), str(folder / "model")
    out, length, groups = folder / "out", str(frames // agents), {"a": files[::2], "b": files[1::2] or files}
    return {
        "learn": (["learn", *files, "--study", study, "-o", model], lambda: ethomata.learn(files, study=study)),
        "discover": (
            ["learn", *files, "--study", study, "--no-labels", "-o", out],
            lambda: ethomata.learn(files, study=study, no_labels=True),
        ),
        "segment": (["segment", model, *files, "-o", f"{out}.parquet"], lambda: ethomata.segment(model, files)),
        "simulate": (
            ["simulate", model, "--start", files[0], "--frames", length, "-o", f"{out}.parquet"],
            lambda: ethomata.simulate(model, files[0], frames=int(length)),
        ),
        "check": (["check", *files, "--study", study], lambda: ethomata.check(files, study=study)),
        "init": (["init", *files, "-o", folder / "drafts" / "study.toml"], lambda: ethomata.init(files)),
        "convert": (
            ["convert", *files, "--study", study, "-o", f"{out}.parquet"],
            lambda: ethomata.convert(files, study=study),
        ),
        "show": (["show", model], lambda: ethomata.show(model)),
        "export": (["export", model, "--to", "python", "-o", f"{out}.py"], lambda: ethomata.export(model, "python")),
        "evaluate": (["evaluate", model, *files], lambda: ethomata.evaluate(model, files)),
        "compare": (
            ["compare", model, *(word for name, own in groups.items() for word in ("--group", name, *own))],
            lambda: ethomata.compare(model, groups),
        ),
        "report": (
            ["report", model, *files, "-o", f"{out}.html"],
            lambda: ethomata.report(model, files, f"{out}.html"),
        ),
    }[verb]
