from random import Random

import pytest

from mullwork_server.compare.statistics import holm, mcnemar, paired_difference, wilson


def test_wilson_intervals_are_exact_at_the_ends():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == (0, pytest.approx(0.1611, abs=1e-4))
    assert wilson(20, 20) == (pytest.approx(0.8389, abs=1e-4), 1)
    assert wilson(0, 0) == (0, 1)


def test_mcnemar_is_the_two_sided_sign_test():
    assert [mcnemar(0, 0), mcnemar(3, 3), mcnemar(5, 0), mcnemar(0, 6)] == [1, 1, 1 / 16, 1 / 32]
    assert mcnemar(9, 1) == 22 / 1024
    assert 0 < mcnemar(5_200, 4_800) < 1e-4


def test_holm_raises_the_smallest_p_value_most_and_keeps_their_order():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_strategies_that_never_disagree_on_a_few_cases_still_get_a_wide_interval():
    difference, low, high = paired_difference([True] * 5, [True] * 5)
    assert difference == 0
    assert low == -high < -0.3


def test_the_paired_interval_holds_the_true_difference_about_95_times_in_100():
    random, held = Random(0), 0
    for _ in range(2_000):
        hardness = [(random.random(), random.random()) for _ in range(40)]
        a = [shared < 0.7 and luck < 0.9 for shared, luck in hardness]
        b = [shared < 0.6 and luck > 0.2 for shared, luck in hardness]
        _, low, high = paired_difference(a, b)
        held += low <= 0.7 * 0.9 - 0.6 * 0.8 <= high
    assert 0.94 <= held / 2_000 <= 0.98
