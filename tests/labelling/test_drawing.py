import tomllib

import pytest

from ethomata import InputError
from ethomata.labelling.drawing import Drawing

CIRCLE = {"circle": {"at": [1.5, 2], "radius": 3}}
TRIANGLE = {"polygon": [[0, 0], [1, 0], [0, 1]]}
TOP = "# Tank 2, filmed from above\nfps = 30  # measured\n"
END = '\n[triggers]\n# the first that holds\nfast = "speed > 1"\n'
LAYOUTS = {
    "tables": "[arena]\nrectangle = [0, 0, 9, 9]\n[[arena.obstacles]]\nrectangle = [1, 1, 2, 2]\n"
    "[places.nest]\nat = [1, 1]\n",
    "inline": "arena = { rectangle = [0, 0, 9, 9], obstacles = [{ rectangle = [1, 1, 2, 2] }] }\n"
    "places = { nest = { at = [1, 1] } }\n",
    "dotted": "arena.rectangle = [0, 0, 9, 9]\narena.obstacles = [{ rectangle = [1, 1, 2, 2] }]\n"
    "places.nest.at = [1, 1]\n",
    "apart": "[arena.circle]\nat = [0, 0]\nradius = 9\n[places]\nnest = { at = [1, 1] }\n"
    "[[arena.obstacles]]\nrectangle = [1, 1, 2, 2]\n",
}


def draw(desk, *drawing):
    desk.draw(Drawing(*drawing), desk.recordings[0])


@pytest.mark.parametrize("arena", [CIRCLE, TRIANGLE])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_drawing_keeps_the_comments_and_other_keys_however_the_study_is_laid_out(sit, tmp_path, layout, arena):
    (study := tmp_path / "tank.toml").write_text(TOP + LAYOUTS[layout] + END)
    desk = sit(study=study)
    draw(desk, "arena", arena)
    draw(desk, "obstacle", CIRCLE)
    draw(desk, "place", {"at": [4, 5]}, 'a"b')
    draw(desk, "place", {"at": [2, 2]}, "nest")
    assert tomllib.loads(study.read_text()) == {
        "fps": 30,
        "arena": arena | {"obstacles": [{"rectangle": [1, 1, 2, 2]}, CIRCLE]},
        "places": {"nest": {"at": [2, 2]}, 'a"b': {"at": [4, 5]}},
        "triggers": {"fast": "speed > 1"},
    }
    assert study.read_text().startswith(TOP)
    assert END in study.read_text()
    for _ in range(4):
        desk.undo()
    assert study.read_text() == TOP + LAYOUTS[layout] + END


@pytest.mark.parametrize(
    "drawing", [Drawing("place", {"at": [0, 0]}, "wall"), Drawing("arena", {"rectangle": [0, 0, 0, 5]})]
)
def test_a_drawing_that_would_spoil_the_study_is_refused(sit, tmp_path, drawing):
    (study := tmp_path / "tank.toml").write_text(TOP)
    with pytest.raises(InputError, match=r"taken|no area"):
        draw(sit(study=study), *drawing)
    assert study.read_text() == TOP


def test_drawing_starts_a_study_but_never_changes_one_that_was_not_given(sit, tmp_path):
    desk = sit()
    draw(desk, "obstacle", TRIANGLE)
    draw(desk, "arena", CIRCLE)
    assert desk.state(desk.recordings[0])["world"]["box"] == pytest.approx([-1.5, -1, 4.5, 5])
    with pytest.raises(InputError, match="--study"):
        draw(sit(), "arena", TRIANGLE)
    assert tomllib.loads((tmp_path / "study.toml").read_text()) == {"arena": CIRCLE | {"obstacles": [TRIANGLE]}}


def test_a_drawing_on_gps_tracks_records_the_origin_of_its_metres(sit, tmp_path):
    (fixes := tmp_path / "elk.csv").write_text("frame,longitude,latitude\n0,10,50\n1,10.001,50\n")
    draw(sit(fixes), "place", {"at": [30, 0]}, "den")
    assert sit(fixes, study=tmp_path / "study.toml").study.origin == (10, 50)
