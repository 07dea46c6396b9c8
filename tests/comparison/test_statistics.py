import numpy as np
import pytest
from scipy import stats

from ethomata.comparison.statistics import Sample, contrast, holm, interval_of


def means(values, prefix):
    return Sample(tuple(f"{prefix}{index}" for index in range(len(values))), values, np.ones(len(values)), False)


def events(fired, chances, prefix):
    return Sample(
        tuple(f"{prefix}{index}" for index in range(len(fired))),
        1.0 * np.array(fired),
        1.0 * np.array(chances),
        True,
    )


@pytest.mark.parametrize(
    ("sizes", "prefix", "oracle"),
    [
        ((6, 6), "b", stats.ttest_ind),
        ((12, 4), "b", lambda *samples: stats.ttest_ind(*samples, equal_var=False)),
        ((4, 12), "b", stats.ttest_ind),
        ((6, 6), "a", stats.ttest_rel),
    ],
    ids=["equal groups", "a small wide group", "a small narrow group", "the same animals"],
)
def test_means_get_the_t_test_that_suits_the_design(sizes, prefix, oracle):
    rng = np.random.default_rng(0)
    control, other = rng.normal(0, 1, sizes[0]), rng.normal(2, 5, sizes[1])
    found, expected = contrast(means(control, "a"), means(other, prefix)), oracle(other, control)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()))
    assert interval_of(means(other, "a")) == pytest.approx(tuple(stats.ttest_1samp(other, 0).confidence_interval()))


def test_animals_that_differ_among_themselves_raise_few_false_alarms_however_many_frames():
    rng = np.random.default_rng(0)

    def group(prefix):
        chances = rng.integers(10_000, 1_000_000, 5)
        return events(rng.binomial(chances, 0.01 * rng.lognormal(0, 0.5, 5)), chances, prefix)

    assert 0.01 < np.mean([contrast(group("a"), group("b")).p_value < 0.05 for _ in range(1500)]) < 0.06


def test_a_few_events_that_happen_to_agree_are_not_a_difference():
    assert contrast(events([0, 0, 0], [500] * 3, "a"), events([2, 2, 2], [500] * 3, "b")).p_value > 0.05


def test_a_rule_that_stops_firing_is_a_difference():
    assert contrast(events([48, 55, 43, 51], [5000] * 4, "a"), events([0] * 4, [5000] * 4, "b")).p_value < 1e-4


def test_equal_constants_do_not_differ():
    assert contrast(means(np.full(3, 0.3), "a"), means(np.full(4, 0.1 + 0.2), "b")).p_value > 0.99


def test_holm_steps_down_and_keeps_the_order():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])
