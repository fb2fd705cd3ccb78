"""The checks of lab 3, precise against native math."""

import numpy as np

from kernelscope.results.simulation import Simulation
from kernelscope.ui.labs import KernelAnswer, ValueAnswer, require

_LIGHT = "kernel void light(global float *out, global const float *level, global const float *turns)"
_FUNCTIONS, _COSINES = ("cos", "exp", "log", "tan"), ("cos", "native_cos")


def task_1() -> None:
    sweep = {"F": [prefix + name for name in _FUNCTIONS for prefix in ("", "native_")]}
    calls = KernelAnswer("calls", "kernel void apply(global float *x)", "Turks", sweep=sweep)
    saved = ValueAnswer.named("saved").entries(_FUNCTIONS)
    for name, answer in saved.items():
        precise, native = (calls.row(each).figures["alu"] for each in (name, f"native_{name}"))
        mistakes = {
            "A saving is positive: take the native count from the precise one.": native - precise,
            f"That is all of {name}'s bundles. Its native twin has some too.": precise,
            "That is what the native twin takes, not what it saves.": native,
            "That is a ratio. Give the difference, in bundles.": precise / native,
        }
        answer.expect(precise - native, f"Use the column `alu`, in the rows of {name} and native_{name}.", mistakes)
    print("Right. The largest saving is on", max(saved, key=lambda name: saved[name].number()))


def task_2() -> None:
    function, shares = ValueAnswer.named("share_saved"), {}
    args = {"out": np.zeros(64, np.float32), "in": np.random.default_rng(1).random(4096, np.float32)}
    for kernel in ("bare", "buried"):
        declaration = f"kernel void {kernel}(global float *out, global const float *in)"
        two = KernelAnswer("two", declaration, "Turks", sweep={"COS": _COSINES})
        precise, native = (two.run(args, {}, 64, variant=each).counts["alu"] for each in _COSINES)
        listed_precise, listed_native = (two.row(each).figures["alu"] for each in _COSINES)
        shares[kernel] = 1 - native / precise
        listed = 1 - listed_native / listed_precise
        mistakes = {
            "That is the share that is left. Give the share that is saved.": native / precise,
            "That comes from the table, which counts each instruction once. Use the simulator's counts.": listed,
            "That is a number of bundles. What share is it of those that `cos` runs?": precise - native,
            "A share lies from 0 to 1. Have `cos` and `native_cos` changed places?": 1 - precise / native,
            "That is the share for `bare`. Use the function's argument.": shares["bare"],
        }
        hint = "Divide the bundles that are saved by those that the kernel runs with `cos`, on the `args` given."
        function(kernel).expect_share(shares[kernel], hint, mistakes, tolerance=0.005)
    print(f"Right: {shares['bare']:.0%} in bare, and {shares['buried']:.0%} in buried.")


def task_3() -> None:
    answer, random = KernelAnswer("fast", _LIGHT, "Turks"), np.random.default_rng(1)
    small = "It is wrong even within the first turn. Hold each of your two factors against those of `exact`."
    large = "It is right within the first turn, but not for large phases. Take the whole turns away before you scale."
    trials = ((256, 1, small), (64, 1, small), (4096, 1, small), (256, 100, large), (4096, 100_000, large))
    runs = [_lit(answer, *trial, random) for trial in trials]
    before = KernelAnswer("exact", _LIGHT, "Turks").row().figures["alu"]
    after = max(answer.row().figures["alu"], *(run.counts["alu"] for run in runs))
    hint = f"It is accurate, but takes {after:g} bundles, and the aim is {before // 3} at most."
    require(after <= before / 3, f"{hint} Which call is still a library routine? Each line's instructions show it.")
    print(f"Right: {after:g} bundles in place of {before}, with an error below 0.001.")


def _lit(answer: KernelAnswer, items: int, most_turns: int, hint: str, random: np.random.Generator) -> Simulation:
    level, turns = (random.uniform(0, most, items).astype(np.float32) for most in (1, most_turns))
    gamma, angle = level.astype(float) ** 2.2, 2 * np.pi * turns.astype(float)
    mistakes = {
        "native_cos takes radians, and a turn is 2π of them.": gamma * np.cos(angle / (2 * np.pi)),
        "A turn is 2π radians, not π.": gamma * np.cos(angle / 2),
        "cospi(x) is the cosine of π times x, and native_cos has no π built in.": gamma * np.cos(angle / np.pi),
        "The gamma curve is missing: `level` must be raised to the power of 2.2.": level * np.cos(angle),
        "The square is not near enough to the power of 2.2.": level**2 * np.cos(angle),
    }
    args, expected = {"level": level, "turns": turns}, {"out": gamma * np.cos(angle)}
    return answer.run(args, expected, items, tolerance=1e-3, hint=hint, mistakes=mistakes)
