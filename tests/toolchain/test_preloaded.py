import time

import psutil
import pytest
from samples import CASES

from kernelscope import analyze
from kernelscope.errors import BuildError
from kernelscope.toolchain import preloaded, workers
from kernelscope.toolchain.locate import find_llvm
from kernelscope.toolchain.runner import Runner


def run(folder, source, runner=None):
    (folder / "ü.cl").write_text(source)
    return preloaded.run_clang(find_llvm(), runner or Runner(), ["-target", "r600--", "-E", "-P", "ü.cl"], folder)


def test_the_output_and_the_errors_come_back(tmp_path):
    finished = run(tmp_path, "#define A 42\nA\n#error ünknown")
    assert (finished.returncode, finished.stdout.split()[-1]) == (1, "42")
    assert "ü.cl:3:2: error: ünknown" in finished.stderr


def test_it_gives_the_listings_that_the_program_gives(monkeypatch, tmp_path):
    def outcomes(setting):
        monkeypatch.setenv("KERNELSCOPE_PRELOAD", setting)
        monkeypatch.setenv("KERNELSCOPE_CACHE_DIR", str(tmp_path / setting))
        report = analyze(CASES / "trig.cl", "Turks,gfx1100,H100", sweep={"llvm": [19, 22]})
        assert report.stats.query("llvm == 22").status.eq("ok").all()
        return [row.outcome for row in report.rows]

    assert outcomes("1") == outcomes("0")
    assert run(tmp_path, "") is None
    assert not preloaded._unloadable


def test_a_crash_is_left_to_the_program_and_spoils_nothing(tmp_path):
    assert run(tmp_path, "#pragma clang __debug crash") is None
    assert run(tmp_path, "").returncode == 0


def test_a_hang_is_stopped_with_its_process(tmp_path):
    doubling = "".join(f"#define A{n} A{n + 1} + A{n + 1}\n" for n in range(60))
    with pytest.raises(BuildError, match=r"clang-22 was stopped after 0\.5 s"):
        run(tmp_path, doubling + "#if A0\n#endif", Runner(0.5))
    time.sleep(0.2)
    assert not [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(tmp_path)]


def test_include_paths_in_the_environment_stay_hidden(monkeypatch, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "a.h").write_text("")
    monkeypatch.setenv("CPATH", str(tmp_path / "more"))
    monkeypatch.setattr(workers, "_idle", {})
    assert "'a.h' file not found" in run(tmp_path, "#include <a.h>").stderr
    workers._close_all()


def test_a_clang_that_cannot_be_loaded_is_run_as_a_program(monkeypatch, tmp_path):
    borrowed = workers.borrowed
    monkeypatch.setattr(preloaded, "borrowed", lambda name, module, _: borrowed(name, module, CASES / "trig.cl"))
    monkeypatch.setattr(preloaded, "_unloadable", set())
    monkeypatch.setenv("KERNELSCOPE_CACHE_DIR", str(tmp_path))
    assert analyze(CASES / "power.cl", "Turks").ok
    assert preloaded._unloadable == {find_llvm().clang}
