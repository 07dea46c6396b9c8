import numpy as np
import pytest

from ethomata.study.shapes import Arena
from ethomata.world.walls import Walls


def in_star(x, y):
    return np.where(abs(x) < 1, abs(y) < 1, abs(y) < (9 - abs(x)) / 8)


# Each arena, a point to start from, and a plain test of the room that can be reached from there.
ROOMS = {
    "box": (
        {"rectangle": [0, 0, 1, 1]},
        (0.5, 0.5),
        lambda x, y: np.maximum(abs(x - 0.5), abs(y - 0.5)) < 0.5,
    ),
    "ring": (
        {"circle": {"at": [0, 0], "radius": 1}, "obstacles": [{"circle": {"at": [0, 0], "radius": 0.9}}]},
        (0.95, 0),
        lambda x, y: abs(np.hypot(x, y) - 0.95) < 0.05,
    ),
    "sharp corners": ({"polygon": [[-9, 0], [-1, 1], [1, 1], [9, 0], [1, -1], [-1, -1]]}, (0, 0), in_star),
    "thin wall": (
        {"rectangle": [0, 0, 2, 1], "obstacles": [{"rectangle": [1, -1, 1.000001, 2]}]},
        (0.5, 0.5),
        lambda x, y: (x > 0) & (x < 1) & (y > 0) & (y < 1),
    ),
    "map coordinates": (
        {"polygon": [[5e6, 4e6], [5e6 + 3, 4e6], [5e6, 4e6 + 3], [5e6, 4e6]]},
        (5e6 + 1, 4e6 + 1),
        lambda x, y: (x > 5e6) & (y > 4e6) & (x - 5e6 + y - 4e6 < 3),
    ),
}


@pytest.mark.parametrize("room", ROOMS)
@pytest.mark.parametrize("margin", [0.002, 0.2])
@pytest.mark.parametrize("round_numbers", [False, True])
def test_no_step_however_long_gets_through_a_wall(room, margin, round_numbers):
    arena, start, inside = ROOMS[room]
    walls, rng = Walls.of(Arena.model_validate(arena)), np.random.default_rng(0)
    poses, blocked = np.tile([*start, 0.0], (300, 1)), np.zeros(300, np.int64)
    for _ in range(150):
        motors = rng.standard_normal((300, 3)) * 10.0 ** rng.uniform(-3, [4, 1, 1], (300, 3))
        if round_numbers:
            motors = rng.integers(-4, 5, (300, 3)) * [0.1, 0.25, np.pi / 4]
        before = poses.copy()
        walls.move(poses, motors, blocked, margin)
        assert inside(poses[:, 0], poses[:, 1]).all()
        made = (motors[:, :2] @ [1, 1j]) * np.exp(1j * poses[:, 2])
        np.testing.assert_allclose(made, (poses - before)[:, :2] @ [1, 1j], atol=1e-8)


def test_an_agent_that_keeps_pressing_on_an_obstacle_gets_round_it():
    walls = Walls.of(Arena.model_validate({"obstacles": [{"rectangle": [1, -1, 2, 1]}]}))
    poses, blocked = np.zeros((1, 3)), np.zeros(1, np.int64)
    for _ in range(200):
        walls.move(poses, np.array([[0.05, 0, 0]]), blocked, 0.01)
    assert poses[0, 0] > 2
