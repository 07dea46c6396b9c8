"""The built-in robot: its log is cut into actions, which are edited, planned with and run."""

import json

import pytest
from sklearn.metrics import adjusted_rand_score

import ethomata
from ethomata.cli.main import main
from ethomata.examples import robot
from ethomata.machine.planning import plan_of

ARM = ["arm_down on", "arm_up on"]


def blocks_collected(model, seed):
    world, agent = robot.Robot(seed), model.agent(seed)
    for _ in range(1500):
        world.step(agent.step(world.senses()))
    return world.collected


def test_a_new_log_is_cut_into_the_programs_actions(robot_model):
    log = robot.record(2000, seed=1)
    assert adjusted_rand_score(log["action"], robot_model.segment(log)["action"]) > 0.98


def test_the_agent_collects_blocks_as_fast_as_the_program(robot_model):
    assert blocks_collected(robot_model, 2) >= (robot.record(1500, seed=2)["load"].diff() > 0).sum() - 1


def test_example_bouts_hold_their_action(robot_model, robot_log):
    found = robot_model.segment(robot_log)["action"]
    for entry in ethomata.ethogram(robot_model).actions:
        assert len(entry.description.splitlines()) == 1
        assert {action for bout in entry.examples for action in found[bout.start_frame : bout.end_frame + 1]} == {
            entry.name
        }


def test_fetching_a_block_is_a_planning_unit(robot_model, robot_log):
    unit = max(ethomata.plan(robot_model, robot_log).units, key=lambda unit: unit.times)
    assert list(unit.actions[-2:]) == ARM
    assert abs(unit.times - (robot_log["load"].diff() > 0).sum()) <= 1


def test_a_plan_spells_out_its_actions_again():
    actions = list("abcxabcyxabcyabc")
    plan = plan_of({"run": actions})
    units = {unit.name: unit.actions for unit in plan.units}
    assert list(units.values()) == [tuple("abc")]
    assert [action for step in plan.orders["run"] for action in units.get(step, [step])] == actions


def test_the_command_renames_and_merges_in_a_saved_model(robot_model, robot_log, tmp_path, capsys):
    robot_model.save(path := str(tmp_path / "robot.ethomata"))
    main(["actions", path, "--rename", "still", "wait", "--merge", "grab", *ARM, "-o", f"{path}.new", "--json"])
    assert {"wait", "grab"} < {entry["name"] for entry in json.loads(capsys.readouterr().out)["actions"]}
    edited = ethomata.load(f"{path}.new")
    expected = robot_model.segment(robot_log)["action"].replace({"still": "wait"} | dict.fromkeys(ARM, "grab"))
    assert (edited.segment(robot_log)["action"] == expected).mean() > 0.99
    assert blocks_collected(edited, 3) == blocks_collected(robot_model, 3) > 0


@pytest.mark.parametrize(
    ("names", "message"),
    [({"stil": "wait"}, "still"), ({"still": "arm_up on"}, "Two actions"), ({"still": " "}, "cannot be a name")],
)
def test_a_bad_rename_says_why(robot_model, names, message):
    with pytest.raises(ethomata.InputError, match=message):
        ethomata.rename(robot_model, names)
