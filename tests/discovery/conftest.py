import pytest

import ethomata
from ethomata.examples import robot


@pytest.fixture(scope="session")
def robot_log():
    return robot.record(4000)


@pytest.fixture(scope="session")
def robot_model(robot_log):
    return ethomata.learn(robot_log.drop("action"), inputs=robot.INPUTS, outputs=robot.OUTPUTS)
