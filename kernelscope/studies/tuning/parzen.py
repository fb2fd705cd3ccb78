"""Ask Optuna's tree-structured Parzen estimator where to look next."""

import contextlib
from collections.abc import Iterator, Sequence

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution


def suggest(
    axes: Sequence[tuple[int, bool]], seen: Sequence[tuple[Sequence[int], float]], count: int, seed: int
) -> list[list[int]]:
    """An axis is its number of values and whether they have an order. ``seen`` has points and their costs.

    The study is made anew each time, since a later check may overturn what an earlier point seemed to be worth.
    """
    spaces: dict[str, BaseDistribution] = {
        str(axis): IntDistribution(0, size - 1) if is_ordered else CategoricalDistribution(range(size))
        for axis, (size, is_ordered) in enumerate(axes)
    }
    sampler = optuna.samplers.TPESampler(n_startup_trials=0, seed=seed, multivariate=True, constant_liar=False)
    with _quiet():
        study = optuna.create_study(sampler=sampler, study_name="tuning")
        for point, cost in seen:
            params = dict(zip(spaces, point, strict=True))
            study.add_trial(optuna.trial.create_trial(params=params, distributions=spaces, value=cost))
        return [[params[name] for name in spaces] for params in (study.ask(spaces).params for _ in range(count))]


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Optuna logs each new study. The level is the user's again afterwards."""
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)
