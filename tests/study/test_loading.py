from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ethomata.errors import InputError
from ethomata.study.drafting import study_text
from ethomata.study.loading import load_study

STUDY = """fps = 33
recordings = "sheets/all.csv"
[arena]
circle = { at = [5, 5], radius = 4.5 }
[agent]
centre = "thorax"
[places."nést"]
at = [5, 5]
[objects.target]
deliver_to = { place = "nést", within = 1.0 }
[triggers]
bumped = "wall_distance < 0.12 or neighbour_distance < 0.12"
"""


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.toml"

    def load(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return load_study(path)

    return load


def test_a_study_survives_a_model_file_without_its_paths(load):
    study = load(STUDY)
    assert Path(study.recordings).match("study*/sheets/all.csv")
    kept = study.without_files()
    assert "all.csv" not in kept.model_dump_json()
    assert load_study(kept.model_dump(mode="json")) == kept


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (STUDY, "utf-8-sig"),
        (STUDY, "utf-16"),
        (STUDY, "cp1252"),
        (STUDY.replace("\n", "\r"), "utf-8"),
        (STUDY.replace(" ", "\xa0"), "utf-8"),
    ],
)
def test_a_study_as_editors_save_it_is_the_same(load, text, encoding):
    assert load(text, encoding) == load(STUDY)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fsp = 3", r'study.toml, fsp: there is no such key. Did you mean "fps"'),
        ("[objects.food]\nsight = { angl = 3 }", r'objects.food.sight.angl: .*Did you mean "angle"'),
        ("[arena]\nobstacles = [{ circle = { at = [1, 1], radus = 1 } }]", r'obstacles\[1\].*"radius"'),
        ("[arena]\nfps = 3", r"arena.fps: .*top of the study"),
        ("rectangle = [0, 0, 1, 1]", r"belongs under \[arena\]"),
        ('fps = "30"', r"fps: this should be a number"),
        ("fps = -1", r"fps: .*greater than 0"),
        ("fps = 29,97", r"not valid TOML.*line 1"),
        ("[places.base]", r"places.base.at: this is missing"),
        ('[triggers]\nnear = "wall_distance <"', r"triggers.near: .*in place of the end"),
        ("[cleaning]\nresample = true", r"needs the rate"),
        pytest.param("a = " + "[" * 100_000, r"nested too deeply", id="deep lists"),
        pytest.param("a." * 100_000 + "a = 1", r"nested too deeply", id="deep keys"),
        pytest.param("#" * 2**21, r"at most 1 MiB", id="huge"),
    ],
)
def test_a_bad_study_gets_a_message_with_its_file_and_key(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@given(st.integers(0, len(STUDY)), st.integers(0, 30), st.text("[]{}=\"'.,\n a1-\0é", max_size=4))
def test_a_garbled_study_is_read_or_refused_by_name(load, start, length, new):
    try:
        study = load(STUDY[:start] + new + STUDY[start + length :])
    except InputError as error:
        assert "study.toml" in str(error)
    else:
        assert load_study(study.model_dump()) == study


@given(st.text("a\"'\\\n[]=#.\x7f\u2028\xa0é", min_size=1))
def test_any_name_in_a_drafted_study_reads_back_unchanged(load, name):
    study = load_study({"objects": {name: {}}, "agent": {"centre": [name], "points": [name, "b"]}})
    assert load(study_text(study, {"agent": name})) == study
