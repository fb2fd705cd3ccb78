"""The interface with which teachers write their own checks."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from samples import ROOT

from kernelscope.ui.labs import KernelAnswer, ValueAnswer

SCALE = "kernel void scale(global float *out, global const float *in, float factor)"
BODY = " { out[get_global_id(0)] = factor * in[get_global_id(0)]; }"


@pytest.mark.parametrize("value", [3, 3.0, np.int8(3), np.float32(3), np.array(3), Decimal(3)])
def test_a_number_may_be_of_any_type(value):
    ValueAnswer("x", value).expect(3, "")


@pytest.mark.parametrize(
    ("value", "hint"),
    [
        (None, "still None"),
        ("1", "no quotes"),
        (float("nan"), "is nan"),
        (10**400, "is inf"),
        *((value, "one number") for value in (True, np.True_, 1j, [1], np.ones(2), pd.Series([1]), pd.NA, ..., len)),
    ],
    ids=lambda each: type(each).__name__,
)
def test_what_is_no_number_gets_a_hint(value, hint):
    with pytest.raises(AssertionError, match=hint):
        ValueAnswer("x", value).expect(1, "")


def test_a_variable_that_is_missing_or_no_report_gets_a_hint(shell):
    with pytest.raises(AssertionError, match="There is no `mine`"):
        ValueAnswer.named("mine")
    with pytest.raises(AssertionError, match="has not run, or does not build"):
        KernelAnswer("mine", SCALE, "Turks")
    shell.user_ns["mine"] = 3
    with pytest.raises(AssertionError, match="of type int"):
        KernelAnswer("mine", SCALE, "Turks")


def test_a_card_on_which_the_cell_does_not_build_gets_the_compilers_message(shell):
    shell.run_cell(
        f"%%clkernel --static --sweep N=1,2 -d Turks --name mine\n#if N == 2\n#error two\n#endif\n{SCALE}{BODY}"
    )
    KernelAnswer("mine", SCALE, "Turks", sweep={"N": [1]})
    with pytest.raises(AssertionError, match=r"(?s)does not build for Turks with N=2.*two"):
        KernelAnswer("mine", SCALE, "Turks", sweep={"N": [1, 2]})


@pytest.mark.slow
def test_the_manuals_check_works(shell, capsys):
    (check,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "teaching.md").read_text("utf-8"), re.DOTALL)
    shell.user_ns["reads"] = 1
    for body, said in ((BODY, "Right."), (BODY.replace("*", "+"), "Not yet. With factor=2.5")):
        shell.run_cell(f"%%clkernel --static --devices Turks --name scaled\n{SCALE}{body}")
        capsys.readouterr()
        shell.run_cell(check)
        assert capsys.readouterr().out.startswith(said)
