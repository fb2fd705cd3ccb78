"""Noise, errors and the identity of devices, on made-up numbers."""

import numpy as np
import pytest

from kernelscope.devices import find_device
from kernelscope.execution.device.identity import is_card
from kernelscope.execution.device.records import RealDevice
from kernelscope.records.listing import Argument
from kernelscope.studies.measuring.accuracy import compare, numbers_of
from kernelscope.studies.measuring.timing import verdict


def verdicts(ratio, runs, noise):
    random = np.random.default_rng(0)
    return [verdict(ratio * random.lognormal(0, noise, runs), random.lognormal(0, noise, runs)) for _ in range(200)]


@pytest.mark.parametrize("runs", [5, 9, 101])
def test_equal_kernels_are_hardly_ever_told_apart(runs):
    assert verdicts(1, runs, noise=0.2).count("within noise") >= 196


def test_a_difference_well_above_the_noise_is_called():
    assert set(verdicts(0.8, 9, noise=0.03)) == {"faster"}
    assert set(verdicts(1.25, 9, noise=0.03)) == {"slower"}


def test_a_steady_but_tiny_difference_is_noise():
    assert set(verdicts(1.01, 101, noise=0.0001)) == {"within noise"}


def floats(*values):
    return np.array(values, np.float32)


def test_the_next_float_is_one_ulp_away():
    expected = floats(1.5, 1000, -3e-20)
    assert compare("x", np.nextafter(expected, np.float32(np.inf)), expected, 0).ulp == 1


def test_a_nan_on_one_side_is_an_infinite_error():
    errors = compare("x", floats(1, np.nan), floats(1, 2), 1e-3)
    assert (errors.absolute, errors.ulp, errors.agrees) == (np.inf, np.inf, False)
    assert not compare("x", floats(1, 2), floats(1, np.inf), 1e-3).agrees


def test_nans_and_infinities_that_match_are_no_error():
    errors = compare("x", floats(np.nan, np.inf, np.inf), np.array([np.nan, np.inf, 1e300]), 0)
    assert (errors.absolute, errors.agrees) == (0, True)


def test_integers_must_be_equal_however_large():
    errors = compare("x", np.array([2**62], np.uint64), np.array([2**62 + 1], np.uint64), 1e-3)
    assert (errors.absolute, errors.ulp, errors.agrees) == (1, None, False)


RANDOM = np.random.default_rng(0)
LINE = np.linspace(-20, 20, 4096, dtype=np.float32)
WIDE = {
    "exp": np.exp(LINE),
    "steep exp": np.exp(3 * LINE),
    "powers": (LINE / 20) ** 9,
    "one outlier": np.append(RANDOM.random(4095, np.float32), np.float32(1e12)),
    "two scales": RANDOM.uniform(1, 2, 4096).astype(np.float32) * np.where(LINE < -4, 1e-4, 1).astype(np.float32),
    "all tiny": np.exp(LINE / 20) * np.float32(1e-35),
    "mostly zero": np.where(LINE > 18, np.exp(20 * (LINE - 19)), 0),
}


def rounded(values):
    """As a native function leaves them: each a few units in the last place off."""
    return (values * (1 + RANDOM.uniform(-5e-7, 5e-7, len(values)))).astype(np.float32)


@pytest.mark.parametrize("factor", [0, 1.1])
@pytest.mark.parametrize("share", [0.05, 0.3, 0.8])
@pytest.mark.parametrize("name", WIDE)
def test_large_outputs_do_not_hide_wrong_small_ones(name, share, factor):
    expected = WIDE[name]
    is_small = np.abs(expected) <= np.quantile(np.abs(expected[expected != 0]), share)
    assert compare("x", rounded(expected), expected, 1e-3).agrees
    for rest in (expected, rounded(expected)):
        assert not compare("x", np.where(is_small, expected * np.float32(factor), rest), expected, 1e-3).agrees


def test_the_element_that_is_named_is_the_one_that_disagrees():
    assert compare("x", floats(1, 2, 1e7 + 2), floats(1, 1, 1e7), 1e-3).worst.startswith("x[1] is 2.0")


def reordered(count):
    terms = RANDOM.normal(size=(256, count)).astype(np.float32)
    return sum(terms), sum(terms[::-1])


def in_both_precisions(formula, x):
    return formula(x), formula(x.astype(float))


ANGLES = RANDOM.uniform(-100, 100, 50_000).astype(np.float32)
HONEST = {
    "a sum in another order": reordered(20_000),
    "a few such sums": reordered(16),
    "clipped at zero": [np.maximum(each, 0) for each in reordered(20_000)],
    "an absolute error, as native_cos has": (np.cos(ANGLES * np.float32(1 + 1e-6)), np.cos(ANGLES.astype(float))),
    "a wave that dies away": in_both_precisions(lambda x: np.exp(-np.abs(x) / 4) * np.cos(3 * x), ANGLES),
    "a double zero": in_both_precisions(lambda x: 1 - np.cos(x), ANGLES),
    "a tail that cancels": in_both_precisions(lambda x: x * (1 + np.tanh(x)), LINE),
    "a tail that underflows": in_both_precisions(lambda x: np.exp(-x * x), LINE),
    "more than one chunk": in_both_precisions(lambda x: 1 + np.tanh(x), np.linspace(-20, 30, 1_100_000, dtype="f4")),
}


@pytest.mark.parametrize("name", HONEST)
def test_rounding_and_cancellation_agree(name):
    errors = compare("x", *HONEST[name], 1e-3)
    assert errors.absolute > 0
    assert errors.agrees, errors.worst


def test_the_padding_of_three_vectors_is_not_compared():
    argument = Argument("x", "float3*", "global", 4, 4)
    assert numbers_of(np.arange(8, dtype=np.float32), argument)[0].tolist() == [0, 1, 2, 4, 5, 6]


@pytest.mark.parametrize(
    ("name", "units", "clock", "card", "same"),
    [
        ("NVIDIA H100 80GB HBM3", 132, 1980, "H100", True),
        ("NVIDIA H100 PCIe", 114, 1755, "H100", False),
        ("NVIDIA H100 NVL", 132, 1785, "H100", False),
        ("NVIDIA A100-SXM4-80GB", 108, 1410, "A100", False),
        ("NVIDIA A100-SXM4-80GB", 108, 1410, "A100 80GB", True),
        ("NVIDIA H200", 132, 1980, "H100", False),
        ("NVIDIA H100 80GB HBM3", 132, 1980, "H200", False),
        ("Cypress", 20, 850, "HD 5870", True),
        ("Cypress", 18, 725, "HD 5870", False),
    ],
)
def test_only_the_very_card_counts_as_the_one_predicted_for(name, units, clock, card, same):
    assert is_card(RealDevice(name, "any", "GPU", "1", units, clock, (0, 0)), find_device(card)) is same
