"""Large spaces under restrictions. Nothing here compiles."""

from random import Random

import pytest

from kernelscope import ArgumentError, Launch
from kernelscope.records.options import Options, parse_options
from kernelscope.records.variants import expand, parse_sweep, space_of
from kernelscope.results.restrictions import Restriction

MILLION = dict.fromkeys("ABCDEF", range(1, 11))


def restricted(axes, restrict, options="", launch=None):
    space = space_of(axes)
    return space.restricted(Restriction(restrict, list(space.axes), parse_options(options), launch).rules)


def labels(*arguments):
    return [variant.label for variant in expand(restricted(*arguments))]


def test_a_sample_of_a_million_points_looks_at_few():
    seen = []
    points, is_whole = restricted(MILLION, lambda p: not seen.append(p) and p["A"] > 5).sample(200, Random(0))
    assert len(points) == 200
    assert len(seen) < 1000
    assert not is_whole
    assert {point[0] for point in points} == {5, 6, 7, 8, 9}


def test_the_few_points_that_are_left_of_a_trillion_are_all_found():
    space = restricted(dict.fromkeys("ABCDEF", range(100)), "F == E + 1 and E == D and D * C == 91 and A + B == 0")
    points, is_whole = space.sample(2000, Random(0))
    assert is_whole
    assert sorted(point[2:4] for point in points) == [(1, 91), (7, 13), (13, 7), (91, 1)]


def test_a_thin_but_large_share_is_sampled_all_over():
    space = restricted(dict.fromkeys("ABCDEF", range(100)), ["A == B", "C == D"])
    points, is_whole = space.sample(100, Random(0))
    assert not is_whole
    assert all(map(space.allows, points))
    assert len({point[0] for point in points}) > 30


def test_a_restriction_that_nothing_meets_is_known_to_be_so():
    assert restricted(MILLION, "F > 10").sample(2000, Random(0)) == ([], True)


def test_a_sweep_past_the_limit_may_be_restricted_to_within_it_and_keeps_its_order():
    assert labels({"N": range(1, 200), "M": range(1, 200)}, "M > 197 and N in (1, 2)") == [
        "N=1, M=198",
        "N=1, M=199",
        "N=2, M=198",
        "N=2, M=199",
    ]
    with pytest.raises(ArgumentError, match="more than 10,000 variants"):
        labels(MILLION, "A > 1")


def test_a_long_range_is_not_cut_short():
    assert space_of(dict([parse_sweep("N=1..1000000")])).size == 1_000_000


@pytest.mark.parametrize(
    "restrict",
    [
        "A * B == 8 and A % 4 == 0 and B // 2",
        ["max(A, B) == 2 ** 2", "A > B > 1"],
        "A == SIDE / 16 and n % B == 2 - 2 and B & 2",
        lambda p: (p["A"], p["B"]) == (4, 2),
        [lambda A: A == 4, lambda B, A: A / (B - 1) == 4],  # noqa: N803
        lambda **p: p == {"A": 4, "B": 2},
    ],
)
def test_restrictions_may_be_written_as_for_kernel_tuner(restrict):
    axes = {"A": [2, 4, 8], "B": [1, 2, 4]}
    assert labels(axes, restrict, "-DSIDE=64", Launch(args={"n": 6})) == ["A=4, B=2"]


def test_a_group_counts_as_its_work_items_and_text_as_its_number():
    assert labels({"work_group_size": [64, (16, 16), (32, 16)]}, "work_group_size == 256") == ["work_group_size=16x16"]
    assert labels(dict([parse_sweep("X=0.5,1.5")]), "X < 1") == ["X=0.5"]


@pytest.mark.parametrize(
    ("restrict", "complaint"),
    [
        ("TILES > 1", "the nearest is TILE"),
        ("TILE > 1 && TILE < 4", "write and, or and not"),
        ("__import__('os').getpid() > 1", "not a column"),
        (7, "restrict must be a condition"),
        (lambda x, y: x > y, "takes 'x', which is not swept"),
        (lambda p: p["SIZE"], "failed on TILE=1: KeyError"),
    ],
)
def test_a_bad_restriction_is_named(restrict, complaint):
    with pytest.raises(ArgumentError, match=complaint):
        expand(space_of({"TILE": [1, 2]}).restricted(Restriction(restrict, ["TILE"], Options(), None).rules))


@pytest.mark.parametrize("sweep", [[], [1, 2], "N=1", [{"N": [1, 2]}], [{"no name": 1}]])
def test_a_bad_list_of_points_is_refused(sweep):
    with pytest.raises(ArgumentError):
        expand(sweep)
