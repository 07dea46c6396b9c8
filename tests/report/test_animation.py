import numpy as np
import polars as pl
import pytest
from PIL import Image, ImageColor

from ethomata.api.animate import animate
from ethomata.errors import InputError
from ethomata.exporting.colours import action_colours
from ethomata.reporting import animation

ARENA = {"arena": {"rectangle": [0, 0, 10, 10]}}
ACTIONS = ["unused", "walk", "rest"]


def walker(frames):
    """Along the line y = 8, from left to right."""
    return pl.DataFrame({"frame": range(frames), "id": "a", "x": np.linspace(1, 9, frames), "y": 8.0, "action": "walk"})


def place_of(action, gif, picture):
    """The middle of this action's colour within the arena, as shares of its side from the top left."""
    gif.seek(picture)
    pixels = np.array(gif.convert("RGB"))[: gif.width - 14]
    rows, columns = np.nonzero((pixels == ImageColor.getrgb(action_colours(ACTIONS)[action])).all(2))
    return (np.array([columns.mean(), rows.mean()]) - 14) / (gif.width - 28)


@pytest.mark.parametrize(("y_axis", "from_top"), [("up", 0.2), ("down", 0.8)])
def test_an_agent_is_drawn_where_it_is_in_the_colour_of_its_action(tmp_path, y_axis, from_top):
    animate(walker(5), tmp_path / "run.gif", study=ARENA | {"y_axis": y_axis}, actions=ACTIONS)
    with Image.open(tmp_path / "run.gif") as gif:
        assert (gif.n_frames, gif.info["loop"]) == (5, 0)
        assert place_of("walk", gif, 0) == pytest.approx([0.1, from_top], abs=0.01)
        assert place_of("walk", gif, 4) == pytest.approx([0.9, from_top], abs=0.01)


def test_a_long_slow_run_is_sped_up_to_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(animation, "MOST_PICTURES", 60)
    animate(walker(6000), tmp_path / "run.gif", study=ARENA, actions=ACTIONS)
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 60
        assert place_of("walk", gif, 59)[0] > 0.87


def test_a_busy_run_is_cut_to_the_limit_of_size_and_says_so(tmp_path, foragers, monkeypatch, capsys):
    monkeypatch.setattr(animation, "MOST_BYTES", 20_000)
    animate(foragers.filter(pl.col("frame") < 40), tmp_path / "run.gif", study=ARENA)
    assert 10_000 < (tmp_path / "run.gif").stat().st_size <= 20_000
    assert "of 40 frames" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("tracks", "name", "message"),
    [(walker(5).drop("x", "y"), "run.gif", "log"), (walker(5), "run.mp4", r"\.gif")],
)
def test_what_cannot_be_animated_is_refused(tmp_path, tracks, name, message):
    with pytest.raises(InputError, match=message):
        animate(tracks, tmp_path / name, study=None)
    assert not list(tmp_path.iterdir())
