import math

import pytest

from tiebreak import TiebreakError
from tiebreak.hypotheses import Capacity, Thresholds
from tiebreak.theory import growth, guarantees


def test_passive_formulas():
    assert guarantees.realisable_labels(epsilon=0.1, delta=0.05, size=40) == 67
    assert guarantees.realisable_error(labels=67, delta=0.05, size=40) == pytest.approx(0.1, rel=0.01)
    assert guarantees.realisable_mean_error(labels=100, size=40) == pytest.approx(0.04689, rel=1e-3)
    assert guarantees.vc_labels(epsilon=0.2, delta=0.05, vc=1) == pytest.approx(8.93e4, rel=1e-3)


def test_inverting_a_bound_gives_its_known_sample_size():
    vc = guarantees.passive_labels(Thresholds(), epsilon=0.01, delta=0.05, bound="vc")
    assert vc == pytest.approx(guarantees.vc_labels(epsilon=0.01, delta=0.05, vc=1), abs=1)
    ten = Capacity(3, size=10)
    hoeffding = guarantees.passive_labels(ten, epsilon=0.1, delta=0.05, bound="hoeffding")
    assert hoeffding == math.ceil(2 * math.log(400) / 0.1**2)
    assert guarantees.passive_labels(ten, epsilon=0.1, delta=0.05) < hoeffding


def test_cal_formulas():
    assert guarantees.cal_epoch_labels(delta=0.05, size=1000, coefficient=2) == 40
    assert guarantees.cal_labels(epsilon=0.001, delta=0.05, size=1000, coefficient=2) == 10 * 49
    assert guarantees.cal_error(labels=130, delta=0.05, size=1000, coefficient=2) == 1 / 8


def test_a2_is_never_much_worse_than_passive_learning():
    assert guarantees.a2_rounds(epsilon=0.01) == 8
    passive = guarantees.vc_labels(epsilon=0.1, delta=0.05, vc=1)
    most = guarantees.a2_fallback_labels(Thresholds(), epsilon=0.1, delta=0.05, bound="vc")
    assert 6 * passive < most < 12 * passive


@pytest.mark.parametrize(
    ("epsilon", "noise", "points"),
    [(0.1, 0, 4.8e3), (1e-3, 0, 7.3e5), (0.01, 0.1, 1.1e6), (1e-6, 0.1, 2.2e14)],
)
def test_dhms_stream_lengths(epsilon, noise, points):
    found = guarantees.dhm_points(Thresholds(), epsilon=epsilon, delta=0.05, noise=noise)
    assert found == pytest.approx(points, rel=0.05)


def test_dhms_other_constants():
    beta = math.sqrt(4 / 1000 * math.log(8 * 1000 * 1001 * 2001**2 / 0.05))
    assert guarantees.dhm_beta(Thresholds(), points=1000, delta=0.05) == pytest.approx(beta)
    rival = guarantees.dhm_rival_error(Thresholds(), points=1000, delta=0.05, noise=0.1)
    assert rival == pytest.approx(0.3 + 15.464 * beta**2, rel=1e-4)
    assert guarantees.dhm_label_limit(mean=300, delta=1 / math.e) == pytest.approx(330)


@pytest.mark.parametrize(
    ("formula", "others", "power"),
    [
        (growth.passive, {"noise": 0, "vc": 3}, 1),
        (growth.passive, {"noise": 0.1, "vc": 3}, 2),
        (growth.a2_fallback, {"delta": 0.05, "vc": 3}, 2),
        (growth.a2_thresholds, {"delta": 0.05}, 0),
        (growth.a2_noisy_thresholds, {"delta": 0.05, "noise": 0.1}, 2),
        (growth.a2_sphere, {"delta": 0.05, "dimension": 10}, 0),
        (growth.a2, {"delta": 0.05, "noise": 0, "vc": 3, "coefficient": 2}, 0),
        (growth.a2, {"delta": 0.05, "noise": 0.1, "vc": 3, "coefficient": 2}, 2),
        (growth.dhm, {"noise": 0, "vc": 3, "coefficient": 2}, 0),
        (growth.dhm, {"noise": 0.1, "vc": 3, "coefficient": 2}, 2),
        (growth.passive_lower_bound, {"delta": 0.05, "dimension": 10}, 1),
        (growth.active_lower_bound, {"noise": 0.1}, 2),
    ],
)
def test_each_rate_has_its_power_of_epsilon(formula, others, power):
    ratio = formula(epsilon=1e-31, **others) / formula(epsilon=1e-30, **others)
    assert 1 - 1e-9 <= ratio / 10**power < 1.1


def test_a2_pays_for_the_coefficient_twice_and_dhm_once():
    shared = {"delta": 0.05, "noise": 0.1, "vc": 1}
    a2 = [growth.a2(epsilon=0.01, coefficient=theta, **shared) for theta in (2, 20)]
    dhm = [growth.dhm_on_points(points=10**6, coefficient=theta, **shared) for theta in (2, 20)]
    assert (a2[1] / a2[0], dhm[1] / dhm[0]) == pytest.approx((100, 10), rel=1e-3)


def test_bad_arguments_are_named():
    with pytest.raises(TiebreakError, match="epsilon"):
        growth.passive(epsilon=0, noise=0, vc=1)
    with pytest.raises(TiebreakError, match="size"):
        guarantees.realisable_labels(epsilon=0.1, delta=0.05, size=2.5)
    with pytest.raises(TiebreakError, match="Thresholds"):
        guarantees.dhm_points(3, epsilon=0.1, delta=0.05, noise=0)
    with pytest.raises(TiebreakError, match="larger epsilon"):
        guarantees.dhm_points(Thresholds(), epsilon=1e-12, delta=0.05, noise=0.5)
