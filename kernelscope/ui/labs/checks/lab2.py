"""The checks of lab 2, registers and occupancy."""

import numpy as np

from kernelscope.ui.labs import KernelAnswer, ValueAnswer, require

_ACCUMULATE = "kernel void accumulate(global float4 *out, global const float4 *in, int rounds)"
_REVERSE = "kernel void reverse(global int *out, global const int *in, int length)"
_GPRS, _MOST_WAVES = 248, 32
_IN_TABLE = (11, 5, 19, 35, 62)
_VECTORS, _LARGEST_GROUP = 80, 128
_NOT_256 = "A SIMD has 256 GPRs, but only 248 of them are shared among its wavefronts."
_UNCHANGED = "Add the attribute, and leave the kernel's body as it was."


def task_1() -> None:
    function, counts = ValueAnswer.named("resident_waves"), np.array([*_IN_TABLE, *range(1, 63)])
    given = np.array([function(int(gprs)).number() for gprs in counts])
    fitting = np.minimum(_MOST_WAVES, _GPRS // counts)
    mistakes = {
        "A wavefront is resident whole or not at all: divide with //.": (given % 1).any(),
        "How many wavefronts is there room for at most?": given.max() > _MOST_WAVES,
        "That is the number of work-groups. Give the wavefronts.": (given == fitting // 4).all(),
        "Only whole work-groups are resident. How many wavefronts is a group of 256?": (given == fitting).all(),
        _NOT_256: (given // 4 == np.minimum(_MOST_WAVES, 256 // counts) // 4).all(),
        "Round down: a work-group that fits only in part is not resident.": (given == -(-fitting // 4) * 4).all(),
        "It matches the table, but must hold for any count.": (given == fitting // 4 * 4)[: len(_IN_TABLE)].all(),
    }
    general = "How many wavefronts fit in the registers, and how many whole work-groups is that?"
    hint = next((text for text, fits in mistakes.items() if fits), general)
    for gprs, waves in zip(counts.tolist(), fitting // 4 * 4, strict=True):
        function(gprs).expect(waves, hint)
    print("Right, for every count from 1 to 62.")


def task_2() -> None:
    budget = ValueAnswer.named("budget_at_192")
    require(budget.number() % 1 == 0, f"`budget_at_192` is {budget.number():g}. Registers come whole: round down.")
    mistakes = {
        _NOT_256: 256 // 3,
        "Round down: with that many, the group's last wavefront would not fit.": _GPRS // 3 + 1,
        "That is the cap for a group of 256. How many wavefronts is a group of 192?": _GPRS // 4,
        "The registers are shared among the group's wavefronts, not among its work-items.": _GPRS // 192,
    }
    budget.expect(_GPRS // 3, "How many wavefronts is such a group? They share the 248 registers.", mistakes)
    print("Right.")


def task_3() -> None:
    answer = KernelAnswer("promised", _ACCUMULATE, "Turks", macros={"N": _VECTORS})
    figures, (size, *others) = answer.row().figures, answer.row().listing.signature.required_size or (0, 1, 1)
    require(size, "The kernel has no reqd_work_group_size yet, so the compiler plans for a group of 256.")
    require(others == [1, 1], "The kernel is launched in one dimension, so the group must be (X, 1, 1).")
    random = np.random.default_rng(1)
    for groups, rounds in ((1, 2), (3, 0), (2, 3)):
        vectors = random.uniform(-1, 1, (_VECTORS, groups * size, 4)).astype(np.float32)
        live = vectors.astype(float)
        for factor in vectors.reshape(-1, 4)[:rounds]:
            for i in range(_VECTORS):
                live[i] = live[i] * factor + live[(i + 1) % _VECTORS]
        sums = np.tensordot(np.arange(1, _VECTORS + 1), live, 1)
        args = {"in": vectors, "rounds": rounds}
        answer.run(args, {"out": sums}, groups * size, size, tolerance=0.05, hint=_UNCHANGED)
    spills = f"It still spills: a group of {size} leaves {figures['vgpr_budget']} GPRs for a work-item."
    require(not figures["scratch_bytes"], spills)
    require(size >= _LARGEST_GROUP, f"Nothing spills, but a group larger than {size} would leave enough GPRs too.")
    require(size == _LARGEST_GROUP, f"The kernel that you were given spills in a group of {size}. {_UNCHANGED}")
    print(f"Right: {figures['vgprs']} GPRs and no spills. The price is occupancy: {figures['waves']:g} wavefronts.")


def task_4() -> None:
    answer, random = KernelAnswer("direct", _REVERSE, "Turks"), np.random.default_rng(1)
    for items, length in ((64, 50), (64, 7), (512, 1), (128, 256), (64, 50)):
        numbers = random.integers(-(1 << 31), 1 << 31, (items, length), np.int32)
        run = answer.run(
            {"in": numbers, "length": length},
            {"out": numbers[:, ::-1].copy()},
            items,
            hint="Each work-item has a row of `length` numbers, from get_global_id(0) * length on, to reverse.",
            mistakes={
                "That is a plain copy. The first number of a row must become its last.": numbers,
                "That reverses the whole array. Each work-item reverses its own row.": numbers[::-1, ::-1],
            },
            faults={"out-of-bounds": "The last number of a row is at `length - 1`, and `length` may be up to 256."},
        )
    has_scratch = answer.row().figures["scratch_bytes"]
    require(not has_scratch, "The result is correct, but the kernel still has scratch. Do you need the array at all?")
    accesses = run.counts["fetch"] + run.counts["write"]
    print(f"Right: {accesses:g} memory accesses for a row of {length}. With the array there are {4 * length}.")
