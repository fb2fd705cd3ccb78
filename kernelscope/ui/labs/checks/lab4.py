"""The checks of lab 4, tuning a matrix multiply."""

import numpy as np

from kernelscope.ui.labs import KernelAnswer, ValueAnswer, require
from kernelscope.ui.labs.builds import RESTORE
from kernelscope.ui.labs.hints import reject

_MULTIPLY = "kernel void multiply(global {0} *c, global const {0} *a, global const {0} *b, int n)"
_TILES = (2, 4, 8, 16)
_BARRIERS = {
    "race": "All must wait twice in a trip: between filling the tiles and using them, and before they are refilled.",
    "uninitialised": "Each work-item must fill its own element of both tiles before any is used.",
    "out-of-bounds": "A tile is indexed from 0 to TILE - 1, and a matrix by row * n + column.",
}


def task_1() -> None:
    function = ValueAnswer.named("plain_reads")
    for n in (16, 48, 1, 7, 1000):
        mistakes = {
            "Each trip of the loop reads from both matrices.": n,
            "The store to `c` is no read.": 2 * n + 1,
            "That is for the whole launch. Give the reads of one work-item.": 2 * n**3,
            "That is for one trip of the loop. How many trips are there?": 2,
            "That was the answer for n = 16. It must follow from `n`.": 32,
        }
        function(n).expect(2 * n, "How many trips does the loop make, and what does each one read?", mistakes)
    print("Right.")


def task_2() -> None:
    _checked_tiles()
    print("Right, for every tile size. Each global read now serves TILE work-items.")


def task_3() -> None:
    best = ValueAnswer.named("best_tile").number()
    try:
        answer = _checked_tiles()
    except AssertionError as error:
        reject(f"Solve task 2 first: the estimates are those of your kernel. {error}")
    row = answer.row()
    is_as_given = row.global_size == (1024, 1024) and row.launch and row.launch.args.get("n") == 1024
    require(is_as_given, f"The question is about matrices of 1024 by 1024, which `tiled` is not launched on. {RESTORE}")
    speeds = {float(tile): answer.row(tile).figures["throughput"] for tile in _TILES}
    require(best in speeds, f"`best_tile` is {best:g}. Give the value of TILE: 2, 4, 8 or 16.")
    gain = max(speeds.values()) / speeds[best]
    require(gain == 1, f"`best_tile` is {best:g}, and another size is {gain:.1f} times as fast.")
    mistakes = {
        "A work-group is TILE by TILE work-items, not TILE.": 4 / 64,
        "That is the share that is idle.": 1 - 16 / 64,
        "That is the number of lanes. What share of the wavefront is it?": 16,
    }
    hint = "A wavefront never holds more than one work-group. How many work-items is that?"
    ValueAnswer.named("busy_lanes_at_4").expect_share(16 / 64, hint, mistakes)
    print("Right.")


def task_4() -> None:
    answer = KernelAnswer("blocked", _MULTIPLY.format("float4"), "Turks", work_group_size="8x8")
    require(not answer.row().figures["lds_bytes"], "This task is for registers alone. Do without local memory.")
    hint = "Component j of a[(row + i) * width + k] multiplies row 4 * k + j of `b`."
    faults = {"out-of-bounds": "The pointers are to float4, so a row of a matrix is `width` long, not `n`."}
    reads = {n: _reads(answer, n, n // 4, 8, hint, faults) / 16 for n in (32, 64, 96)}
    scratch = "The result is correct, but it uses scratch memory. Index arrays only by constants, or in short loops."
    require(not answer.row().figures["scratch_bytes"], scratch)
    for n, count in reads.items():
        excess = f"The result is correct, but takes {count:g} reads for each element of `c` with n={n}."
        require(count <= n / 8, f"{excess} A trip needs only eight: four vectors of `a`, and four of `b`.")
    print(f"Right: {reads[32]:g} reads for each element with n=32, where the plain kernel has 64.")


def _checked_tiles() -> KernelAnswer:
    declaration = _MULTIPLY.format("float")
    answer = KernelAnswer("tiled", declaration, "Turks", sweep={"TILE": _TILES}, work_group_size="TILE,TILE")
    hint = (
        "The tile of `a` lies in the group's rows, from column `start`; that of `b` in its columns, from row `start`."
    )
    for tile, n in ((16, 32), (16, 48), (16, 16), (8, 40), (4, 12), (2, 6)):
        reads = _reads(answer, n, n, tile, hint, _BARRIERS, variant=tile)
        excess = f"The result is correct, but with TILE={tile} and n={n} a work-item makes {reads:g} global reads."
        require(reads <= 2 * n / tile, f"{excess} Two for each trip will do: the products read only the tiles.")
    return answer


def _reads(
    answer: KernelAnswer, n: int, items: int, group: int, hint: str, faults: dict[str, str], variant: int | None = None
) -> float:
    """Those of one work-item, in a square launch whose product is right."""
    a, b = np.random.default_rng(n).uniform(-1, 1, (2, n, n)).astype(np.float32)
    last = variant or 4
    mistakes = {
        "That is `b` times `a`. The order matters.": b @ a,
        "Only the last trip counts. Add to the sum, with +=.": a[:, -last:] @ b[-last:],
        "Every trip reads the same part of the matrices. Move on with the loop.": a[:, :last] @ b[:last] * (n // last),
    }
    args, expected, sizes = {"a": a, "b": b, "n": n}, {"c": a.astype(float) @ b}, ((items, items), (group, group))
    run = answer.run(
        args, expected, *sizes, variant=variant, tolerance=1e-3, hint=hint, mistakes=mistakes, faults=faults
    )
    return run.counts["fetch"]
