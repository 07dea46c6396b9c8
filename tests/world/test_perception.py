"""Perception against a slow twin, and what gaps and missing columns do to it."""

import cmath
import math

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from taught import episodes_of, walkers

from ethomata.world.nearest import nearest_things
from ethomata.world.observing import LONGEST_GAP

TRIANGLE, SQUARE = [2 + 2j, 4 + 2.5j, 2.5 + 4j], [0, 10, 10 + 10j, 10j]
WORLD = {
    "arena": {
        "rectangle": [0, 0, 10, 10],
        "obstacles": [{"circle": {"at": [7, 7], "radius": 1}}, {"polygon": [[2, 2], [4, 2.5], [2.5, 4]]}],
    },
    "places": {"nest": {"at": [1, 9]}},
    "objects": {"seed": {"sight": {"range": 2.0, "angle": 100}}, "leaf": {}},
    "cleaning": {"jumps": False, "swaps": False},
}


def crowd(rng, agents, seeds, frames=3):
    kinds = ["agent"] * agents + ["seed"] * seeds + ["leaf"] * (seeds // 10)
    rows = [
        (frame, f"t{index}", kind, *rng.uniform(0, 10, 2), rng.uniform(-3, 3))
        for frame in range(frames)
        for index, kind in enumerate(kinds)
        if index == 0 or rng.random() < 0.9
    ]
    return pl.DataFrame(rows, ["frame", "id", "kind", "x", "y", "heading"], orient="row")


def wall_points(here):
    yield 7 + 7j + (here - 7 - 7j) / abs(here - 7 - 7j)
    for corners in (SQUARE, TRIANGLE):
        for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
            yield start + (end - start) * min(max(((here - start) / (end - start)).real, 0), 1)


def slow_senses(me, scene):
    here, senses = complex(me["x"], me["y"]), {}

    def relative(point):
        return (point - here) * cmath.exp(-1j * me["heading"])

    def point_at(name, points):
        nearest = min(map(relative, points), key=abs, default=complex(math.inf, 0))
        senses[f"{name}_distance"], senses[f"{name}_bearing"] = abs(nearest), cmath.phase(nearest)

    def places(kind):
        return {complex(row["x"], row["y"]): row for row in scene if row["kind"] == kind and row is not me}

    others = places("agent")
    in_sight = [p for p in places("seed") if abs(p - here) <= 2 and abs(cmath.phase(relative(p))) <= math.radians(50)]
    point_at("wall", wall_points(here))
    point_at("nest", [1 + 9j])
    point_at("neighbour", others)
    point_at("group", [sum(others) / len(others)] if others else [])
    point_at("seed", in_sight)
    point_at("leaf", places("leaf"))
    facing = others[min(others, key=lambda p: abs(p - here))]["heading"] if others else me["heading"]
    senses["neighbour_heading"] = math.remainder(facing - me["heading"], math.tau)
    return senses | {"seed_visible": int(bool(in_sight)), "leaf_visible": int(bool(places("leaf"))), "carrying": 0}


def sense(episodes, name):
    return episodes.senses[:, episodes.layout.sense_names.index(name)]


@pytest.mark.parametrize(("agents", "seeds"), [(1, 0), (2, 3), (8, 20), (90, 120)])
def test_senses_equal_those_of_a_brute_force_twin(agents, seeds):
    table = crowd(np.random.default_rng(agents), agents, seeds)
    episodes, rows = episodes_of(table, WORLD), table.to_dicts()
    given = np.flatnonzero(episodes.rows >= 0)
    assert len(given) == len(table.filter(kind="agent"))
    for row in given:
        scene = [other for other in rows if other["frame"] == episodes.frames[row]]
        (me,) = (other for other in scene if other["id"] == episodes.ids[episodes.tracks[row]])
        expected = slow_senses(me, scene)
        assert {name: sense(episodes, name)[row] for name in expected} == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("spread", [(1, 1), (1, 0), (1e-3, 50), (0, 0)])
@pytest.mark.parametrize(("reach", "cone"), [(math.inf, math.tau), (0.4, 1.0), (math.inf, 5.0)])
def test_the_grid_finds_the_nearest_thing_however_things_are_spread(spread, reach, cone):
    rng = np.random.default_rng(0)
    poses, things = rng.normal(0, 2, (200, 3)), rng.standard_cauchy((300, 2)) * spread
    things[::7] = np.nan
    found = nearest_things(poses, np.array([0, 200]), things, np.array([0, 300]), reach, cone)
    apart = ((things @ [1, 1j]) - (poses[:, :2] @ [1, 1j])[:, None]) * np.exp(-1j * poses[:, 2:])
    distances = np.where((abs(apart) <= reach) & (abs(np.angle(apart)) <= cone / 2), abs(apart), np.inf)
    assert_allclose(np.where(found < 0, np.inf, distances[np.arange(200), found]), distances.min(1))


def test_ties_on_whole_pixels_are_settled_alike_in_any_unit():
    poses = np.array([(x, y, 0.0) for x in range(3, 11) for y in range(8)])
    scene = np.array([0, len(poses)])
    found = [nearest_things(scaled, scene, scaled, scene) for scaled in (poses, poses * 0.1, poses * 0.37)]
    assert_array_equal(found[0], found[1])
    assert_array_equal(found[0], found[2])


@pytest.mark.parametrize("dropped", [[], ["heading"]])
def test_later_frames_never_change_the_senses(dropped):
    one, other = (crowd(np.random.default_rng(seed), 5, 10, frames=12).drop(dropped) for seed in (0, 1))
    changed = pl.concat([one.filter(pl.col("frame") <= 6), other.filter(pl.col("frame") > 6)])
    before, after = (
        episodes.senses[(episodes.frames <= 6) & (episodes.rows >= 0)]
        for episodes in (episodes_of(one, WORLD), episodes_of(changed, WORLD))
    )
    assert_array_equal(before, after)


@pytest.mark.parametrize("lost", [1, 10, LONGEST_GAP, LONGEST_GAP + 1, 200])
@pytest.mark.parametrize("dropped", [[], ["heading"]])
@pytest.mark.parametrize("as_blank_rows", [False, True])
def test_a_gap_is_never_standing_still_or_one_long_step(lost, dropped, as_blank_rows):
    table, gap = walkers(agents=1).drop(dropped), pl.col("frame").is_between(100, 99 + lost)
    blanked = table.with_columns(pl.when(~gap).then(pl.col("x", "y")))
    episodes = episodes_of(blanked if as_blank_rows else table.filter(~gap))
    unknown = (episodes.frames >= 99) & (episodes.frames < 100 + lost) | (episodes.frames == 399)
    assert np.isnan(episodes.motors[unknown]).all()
    assert ((episodes.motors[~unknown, 0] > 0.23) & (episodes.motors[~unknown, 0] < 1.21)).all()
    assert np.isnan(sense(episodes, "speed")[episodes.frames == 100 + lost]).all()


def test_an_agent_is_a_neighbour_only_between_entering_and_leaving():
    table = walkers().filter((pl.col("id") == "a0") | pl.col("frame").is_between(50, 80))
    episodes = episodes_of(table)
    assert episodes.lengths.tolist() == [400, 31]
    assert np.flatnonzero(np.isfinite(sense(episodes, "neighbour_distance")[:400])).tolist() == [*range(50, 81)]
    assert np.isposinf(sense(episodes, "wall_distance")).all()
    assert not sense(episodes, "wall_bearing").any()


def test_without_a_heading_the_agent_faces_its_last_step_that_moved():
    table = pl.DataFrame({"frame": range(5), "x": [0.0, 0, 0, 0, -2], "y": [0.0, 1, 1, 1, 1]})
    episodes = episodes_of(table, {"places": {"nest": {"at": [3, 1]}}})
    assert_allclose(sense(episodes, "nest_bearing"), [np.nan, *[-np.pi / 2] * 3, np.pi])
    assert_allclose(episodes.motors[:4], [[1, 0, np.nan], [0, 0, 0], [0, 0, 0], [2, 0, np.pi / 2]])


def test_speed_is_known_where_only_the_heading_was_lost():
    table = walkers(agents=1)
    blanked = table.with_columns(pl.when(pl.col("frame") % 9 > 0).then("heading"))
    assert_allclose(sense(episodes_of(blanked), "speed"), sense(episodes_of(table), "speed"))


def test_rounding_is_not_taken_for_a_sideways_step():
    assert not episodes_of(walkers(agents=1)).motors[:-1, 1].any()
