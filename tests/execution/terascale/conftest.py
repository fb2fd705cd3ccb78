import pytest

import kernelscope


@pytest.fixture(scope="session")
def run():
    """Build a source with one kernel, and simulate it."""

    def run(source, args, global_size=1, local_size=None, device="Turks", options="", **settings):
        report = kernelscope.analyze(source, device, options)
        return report.simulate(report.rows[0].kernel, device, args, global_size, local_size, **settings)

    return run
