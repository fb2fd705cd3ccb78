"""The files in kernel_tuner/ were written by Kernel Tuner 1.5.0, for scale.cl on PoCL."""

import json
from pathlib import Path

import numpy as np
import pytest
from samples import CASES

from kernelscope import ArgumentError, opencl_environment, tune
from kernelscope.formats.kernel_tuner import read_tuning

FILES, SCALE = Path(__file__).with_name("kernel_tuner"), CASES / "tuning" / "scale.cl"
X = np.arange(1000, dtype=np.float32)
ARGS, ANSWER = [0 * X, X, np.int32(1000)], [2 * X, None, None]
SIZES = {"problem_size": 1000, "grid_div_x": ["block_size_x", "tile"]}


@pytest.fixture(scope="module")
def tuning():
    return tune(
        SCALE, "Turks", FILES / "cache.json", restrict=["block_size_x == 64"], args=ARGS, reference=ANSWER, **SIZES
    )


def test_a_cache_a_cache_left_open_and_a_t4_file_give_the_same_order(tmp_path):
    (tmp_path / "open.json").write_text((FILES / "cache.json").read_text().rstrip()[:-3] + ",")
    orders = [read_tuning(path).fastest for path in (FILES / "cache.json", tmp_path / "open.json", FILES / "t4.json")]
    assert orders[0] == orders[1] == orders[2]
    assert [tuple(point.values()) for point in orders[0]] == [(64, 1), (32, 1), (64, 2), (32, 2)]


@pytest.mark.parametrize("text", ["", "[1]", '{"results": [1]}', '{"tune_params": {"N": "1+1"}, "cache": {}}'])
def test_another_file_is_refused(text, tmp_path):
    (tmp_path / "x.json").write_text(text)
    with pytest.raises(ArgumentError, match="no Kernel Tuner cache and no T4 file"):
        read_tuning(tmp_path / "x.json")


def test_whole_blocks_cover_the_problem(tuning):
    assert tuning.table.set_index("tile").status.to_dict() == {1: "ok", 2: "ok", 3: "error"}
    assert [tuning.report.row("scale", "Turks", {"tile": tile}).work_items for tile in (1, 2)] == [1024, 512]


@pytest.mark.parametrize("layout", ["cache", "t4"])
def test_what_is_written_says_that_it_is_modelled_and_reads_back(tuning, layout, tmp_path):
    assert "Turks (modelled by kernelscope)" in tuning.to_kernel_tuner(tmp_path / "out.json", layout=layout)
    assert read_tuning(tmp_path / "out.json").fastest == tuning.shortlist()


@pytest.mark.slow
def test_kernel_tuner_itself_takes_the_files_and_the_shortlist(tuning, tmp_path, monkeypatch):
    import jsonschema
    import kernel_tuner
    from kernel_tuner.file_utils import output_file_schema

    jsonschema.validate(json.loads(tuning.to_kernel_tuner(layout="t4")), output_file_schema("results")[1])
    tuning.to_kernel_tuner(tmp_path / "cache.json")
    call = "scale", SCALE.read_text(), 1000, ARGS
    settings = {"grid_div_x": SIZES["grid_div_x"], "lang": "OpenCL", "quiet": True}
    cached = {"cache": str(tmp_path / "cache.json"), "simulation_mode": True, "restrictions": ["block_size_x == 64"]}
    results, environment = kernel_tuner.tune_kernel(*call, dict(tuning.space.axes), **cached, **settings)
    assert len(results) == 3
    assert environment["best_config"]["time"] == pytest.approx(1e3 * tuning.table.est_seconds[0])
    for name, value in opencl_environment().items():
        monkeypatch.setenv(name, value)
    results, _ = kernel_tuner.tune_kernel(*call, **tuning.for_kernel_tuner(), answer=ANSWER, **settings)
    assert sorted(each["tile"] for each in results) == [1, 2]
