import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from kernelscope import analyze
from kernelscope.compiling import cache
from kernelscope.toolchain.locate import Llvm

SOURCE = (
    '#include "size.h"\nkernel void f(global int *x) { local int t[SIZE]; t[x[0]] = 1; barrier(1); x[1] = t[x[2]]; }'
)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELSCOPE_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "my includes").mkdir()
    (tmp_path / "f.cl").write_text(SOURCE)
    write_header(tmp_path / "my includes" / "size.h", 16)
    return tmp_path


def write_header(path, size):
    path.write_text(f"#define SIZE {size}\n")
    os.utime(path, (1e9, 1e9))  # the content must decide, and not the date


def build(project, *options):
    """The local memory of the kernel, and whether a compiler ran."""
    calls = []
    options = ["-I", str(project / "my includes"), *options]
    report = analyze(project / "f.cl", "Turks", options, progress=lambda *counts: calls.append(counts))
    return report.stats.lds_bytes[0], bool(calls)


def entries(project):
    return [path for path in (project / "cache").rglob("*") if path.is_file()]


def test_the_same_build_is_not_compiled_twice(project):
    assert [build(project), build(project), build(project, "-DX")] == [(64, True), (64, False), (64, True)]


def test_a_changed_header_is_noticed(project):
    build(project)
    write_header(project / "my includes" / "size.h", 32)
    assert build(project) == (128, True)


def test_a_new_header_that_hides_the_old_one_is_noticed(project):
    build(project)
    write_header(project / "size.h", 64)
    assert build(project) == (256, True)


def test_another_compiler_does_not_get_the_old_results(project, monkeypatch):
    build(project)
    monkeypatch.setattr(Llvm, "identity", "a later release")
    assert build(project) == (64, True)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:99] + b"??" + data[101:]]
)
def test_a_damaged_entry_is_built_again(project, damage):
    build(project)
    for path in entries(project):
        path.write_bytes(damage(path.read_bytes()))
    assert [build(project), build(project)] == [(64, True), (64, False)]


def test_a_cache_that_cannot_be_written_is_no_error(project):
    (project / "cache").write_text("a file in the way")
    assert build(project) == (64, True)


def test_many_can_use_the_cache_at_once(project):
    with ThreadPoolExecutor(6) as pool:
        assert {size for size, _ in pool.map(build, [project] * 6)} == {64}
    assert build(project) == (64, False)


def test_the_cache_keeps_to_its_size(project, monkeypatch):
    (entry,) = analyze("kernel void f(global int *x) { x[0] = 1; }", "Turks").entries
    monkeypatch.setenv("KERNELSCOPE_CACHE_MB", "1")
    keys = [f"00{number:062x}" for number in range(20)]
    for key in keys:
        cache.store(key, entry.build, entry.result, 0)
    assert cache.lookup(keys[-1]) == entry.result
    assert cache.lookup(keys[0]) is None
