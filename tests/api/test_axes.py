import pytest
from distributed import Client
from samples import CASES

from kernelscope import ArgumentError, analyze


def test_the_compiler_release_is_a_variant():
    report = analyze(CASES / "power.cl", "Turks,gfx1100", sweep={"llvm": [19, 22]}, kernels="precise")
    stats = report.stats
    assert report.ok
    assert all(f" {row.llvm}." in row.compiler for row in stats.itertuples())
    assert len({report.listing("precise", "Turks", release).code for release in (19, 22)}) == 2
    assert 4 in set(report.listing("precise", "Turks", 19).instructions.line.dropna())


def test_an_older_compiler_gets_scratch_too():
    report = analyze(CASES / "pressure.cl", "Turks", "-DN=70", {"llvm": [19]})
    row = report.stats.iloc[0]
    assert row.vgprs <= 62
    assert row.write - 1 == row.spill_stores > 0
    assert analyze(CASES / "three_kernels.cl", "Turks", sweep={"llvm": [19]}).stats.scratch_bytes.max() == 4096


def test_a_release_that_cannot_be_used_is_named():
    with pytest.raises(ArgumentError, match="19, 20"):
        analyze(CASES / "power.cl", "Turks", sweep={"llvm": [7]})


def test_builds_run_on_a_dask_cluster():
    sweep = {"ON_DASK": [1, 2, 3]}
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        report = analyze(CASES / "power.cl", "Turks", sweep=sweep, executor=client.get_executor())
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) == 3
    assert list(report.stats.alu) == list(analyze(CASES / "power.cl", "Turks").stats.alu.repeat(3))


def test_an_interrupted_sweep_resumes_from_the_cache():
    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    calls, sweep = [], {"RESUMED": range(8)}
    with pytest.raises(KeyboardInterrupt):
        analyze(CASES / "cliff.cl", "Turks", sweep=sweep, progress=interrupt)
    assert analyze(CASES / "cliff.cl", "Turks", sweep=sweep, progress=lambda *counts: calls.append(counts)).ok
    assert (calls[0], calls[-1]) == ((3, 8), (8, 8))
