from examples import mesa_foragers


def test_learned_foragers_fetch_targets_in_a_world_that_mesa_runs(capsys):
    colony = mesa_foragers.main(frames_watched=1200, frames=1000)
    carried = sum(forager.carrying for forager in colony.agents)
    assert colony.delivered >= 2
    assert colony.delivered + carried + len(colony.targets) == 20
    assert "to_target" in capsys.readouterr().out
