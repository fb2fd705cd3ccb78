import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import CASES

import kernelscope
from kernelscope import ArgumentError, CompileError, Launch, RequirementError, tune
from kernelscope.studies.running.verifying import Verifier
from kernelscope.views.document.html import as_html
from kernelscope.views.document.text import as_text
from kernelscope.views.studies.tuning import tuning_blocks

CARD = "gfx1100"
SUMS, GEMM = CASES / "tuning" / "sums.cl", CASES / "tuning" / "gemm_space.cl"
LAUNCH = Launch(128, 64, {"n": 64})
TERMS = np.random.default_rng(0).random((64, 128), np.float32)
# Time falls as A and B near 70 and 20. The loop changes no output, which the compiler cannot know.
BOWL = """kernel void f(global int *x, int zero) {
    int v = x[get_global_id(0)], w = v;
    #pragma unroll 1
    for (int i = 0; i < 40 + 8 * abs(A - 70) + 2 * abs(B - 20); i++) w = w * w + i;
    x[get_global_id(0)] = v + 1 + (w & zero) + (A > 90);
}"""
BOWL_SPACE = {"A": range(100), "B": range(100), "IDLE": range(100)}
BOWL_LAUNCH = Launch(256, 64, {"zero": 0})


def sums(space, **settings):
    fixed = [f"-D{name}={value}" for name, value in {"STEP": 4, "SKIP": 0, "FENCE": 1}.items() if name not in space]
    return tune(SUMS, settings.pop("devices", CARD), space, options=fixed, **{"launch": LAUNCH} | settings)


def statuses(tuning, *axes):
    return {tuple(row[axis] for axis in axes): row.status for _, row in tuning.table.iterrows()}


def shown(tuning):
    return as_text(tuning_blocks(tuning)).plain


@pytest.fixture(scope="module")
def tuned():
    return sums({"SKIP": [0, 1], "FENCE": [1, 0]})


def test_what_is_wrong_or_racy_never_wins_though_it_is_faster(tuned):
    assert tuned.best(CARD) == tuned.best() == tuned.best("RX 7900 XTX") == {"SKIP": 0, "FENCE": 1}
    assert statuses(tuned, "SKIP", "FENCE") == {(0, 1): "ok", (1, 1): "differs", (0, 0): "faulty", (1, 0): "faulty"}
    table = tuned.table
    assert table.est_seconds[0] == table.est_seconds.max() > table.est_seconds.min()
    assert table["rank"].notna().tolist() == [True, False, False, False]
    assert table.measured_seconds.isna().all()


def test_the_report_has_every_build_and_leads_with_the_winner(tuned, tmp_path):
    tuned.report.save(tmp_path / "r.ks")
    assert len(kernelscope.load(tmp_path / "r.ks").stats) == 4
    assert tuned.report.estimate("sums", CARD).seconds == tuned.table.est_seconds[0]
    assert tuned.winners.stats.variant.tolist() == ["SKIP=0, FENCE=1"]
    assert "Changes" not in tuned.report.to_html()


def test_the_view_names_the_winner_and_why_others_lost(tuned):
    text = shown(tuned)
    assert "Modelled time" in text
    assert "Measured" not in text
    assert "SKIP=0, FENCE=1" in text.partition("Ruled out")[0]
    assert "race on line" in text.partition("Ruled out")[2]


def test_a_reference_outranks_the_first_configuration():
    swapped = TERMS.sum(axis=0).reshape(-1, 2)[:, ::-1].ravel()
    assert sums({"SKIP": [1, 0]}, args={"in": TERMS}, reference={"out": swapped}).best() == {"SKIP": 0}
    none = sums({"SKIP": [1, 0]}, args={"in": TERMS}, reference={"out": swapped + 1})
    with pytest.raises(RequirementError, match=r"No configuration passed on gfx1100: 2 differs.*was expected"):
        none.best(CARD)
    assert "No configuration passed" in shown(none)


def test_a_first_configuration_that_leaves_a_remainder_is_overruled():
    tuning = sums({"STEP": [40, 4]})
    assert statuses(tuning, "STEP") == {(40,): "differs", (4,): "ok"}
    assert "STEP=40 came first" in shown(tuning)


def test_a_group_that_cannot_be_launched_never_wins():
    tuning = sums({"work_group_size": [48, 2048, 64]}, launch=Launch(128, args={"n": 64}))
    assert tuning.best() == {"work_group_size": 64}
    assert statuses(tuning, "work_group_size")[48,] == "unlaunchable"
    assert statuses(tuning, "work_group_size")[2048,] in ("unlaunchable", "unsupported")


def test_a_second_run_builds_and_checks_nothing_again(tuned, monkeypatch):
    class Closed(ThreadPoolExecutor):
        def submit(self, *_):
            raise AssertionError

    monkeypatch.setattr(Verifier, "verify", None)
    assert sums({"SKIP": [0, 1], "FENCE": [1, 0]}, executor=Closed()).table.equals(tuned.table)


def test_users_text_stays_text():
    source = "kernel void f(global int *x) { x[get_global_id(0)] = 1; }"
    html = as_html(tuning_blocks(tune(source, "Turks", {"TAG": ["<img>"]})))
    assert "TAG=&lt;img&gt;" in html
    assert "No global size was given" in html


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"budget": 0}, "budget must be a whole number"),
        ({"seed": -1}, "seed must be"),
        ({"tolerance": "tight"}, "tolerance must be"),
        ({"restrict": "SKIP > 5"}, "None of the space's 2 points meets `SKIP > 5`"),
        ({"kernel": "sum"}, "no kernel named 'sum'"),
        ({"args": {"input": TERMS}}, "no argument named 'input'"),
        ({"launch": Launch("128 / WPT", 64)}, "arithmetic on swept macros, not '128 / WPT'"),
        ({"launch": Launch(100, 64), "budget": 1}, "No configuration can be launched.*not a multiple"),
        ({"start": [{"SKIP": 7}]}, "SKIP=7, which is no point"),
        ({"grid_div_x": ["SKIP"]}, "Give that too"),
    ],
)
def test_mistakes_are_named(settings, complaint):
    with pytest.raises(ArgumentError, match=complaint):
        sums({"SKIP": [0, 1]}, **settings)


def test_a_source_that_cannot_be_tuned_is_refused():
    with pytest.raises(ArgumentError, match="several kernels: f, g"):
        tune("kernel void f() {} kernel void g() {}", "Turks", {"N": [1]})
    with pytest.raises(CompileError, match="undeclared"):
        tune("kernel void f() { x; }", "Turks", {"N": [1]})
    with pytest.raises(ArgumentError, match="nothing to tune"):
        tune("kernel void f() {}", "Turks", {})


@pytest.mark.slow
def test_a_search_of_a_million_points_closes_in_resumes_and_is_the_same_on_dask(tmp_path, monkeypatch):
    from distributed import Client

    def search(**settings):
        return tune(BOWL, "Turks", BOWL_SPACE, launch=BOWL_LAUNCH, seed=3, **{"budget": 40} | settings)

    def interrupt(done, _total):
        if done > 12:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop:
        search(progress=interrupt)
    assert "The best so far on Turks is A=" in stop.value.__notes__[0]
    leaders, steps = [], []
    with warnings.catch_warnings():
        warnings.simplefilter("error", FutureWarning)
        tuning = search(best_so_far=lambda *each: leaders.append(each), progress=lambda *each: steps.append(each))
    table, best = tuning.table, tuning.best()
    assert len(table) == table.variant.nunique() == 40
    assert steps == sorted(steps)
    assert steps[-1] == (40, 40)
    assert leaders[-1] == ("Turks", best, table.est_seconds[0])
    assert abs(best["A"] - 70) <= 5
    assert table[table.build > 20].est_seconds.median() < table[table.build <= 10].est_seconds.median()
    shares = tuning.importance.set_index("parameter").share
    assert shares["A"] > 0.6 > 0.1 > shares["IDLE"]

    here = search(budget=12).table
    monkeypatch.setenv("KERNELSCOPE_CACHE_DIR", str(tmp_path))
    with Client(n_workers=1, threads_per_worker=2, dashboard_address=None, host="127.0.0.1") as client:
        assert search(budget=12, executor=client.get_executor()).table.equals(here)


@pytest.mark.slow
@pytest.mark.parametrize("has_reference", [False, True])
def test_no_invalid_tiling_wins_even_where_the_first_is_one(has_reference):
    a, b = TERMS[:, :64].copy(), TERMS[:, 64:].copy()
    given = {"args": {"A": a, "B": b}, "reference": a @ b} if has_reference else {}
    space = {"TX": [16, 8, 4], "TY": [4, 16], "WX": [5, 1, 2], "WY": [1, 4], "TK": [2, 4, 16]}
    launch = Launch(("64 / WX", "64 / WY"), ("TX", "TY"), {"n": 64})
    tuning = tune(GEMM, CARD, space, launch=launch, budget=12, shortlist=2, **given)
    assert len(tuning.table) == 12
    assert tuning.table.set_index("build").status[1] not in ("ok", "unchecked")
    for p in tuning.shortlist():
        assert p["WY"] * p["TK"] % p["TX"] == p["WX"] * p["TK"] % p["TY"] == 64 % p["WX"] == 0


@pytest.mark.slow
def test_a_race_that_no_output_shows_is_found_where_the_sanitizer_is_put_off():
    tuning = sums({"FENCE": [1, 0], "STEP": [1, 4]}, launch=Launch(256, 256, {"n": 8192}), shortlist=1)
    assert tuning.best()["FENCE"] == 1
    assert "faulty" in tuning.table.status.tolist()


@pytest.mark.slow
def test_the_best_for_all_cards_is_one_that_each_can_run():
    space = {"work_group_size": [512, 64, 128], "STEP": [1, 2, 8]}
    tuning = sums(space, devices="Cypress,H100", launch=Launch(512, args={"n": 16}), budget=7, shortlist=2)
    table, best = tuning.table, tuning.best()
    assert table.groupby("device").size().to_dict() == {"Cypress": 6, "H100": 7}
    own = table[(best["STEP"] == table.STEP) & (table.work_group_size == best["work_group_size"])]
    assert own.status.tolist() == ["ok", "ok"]
    assert "The best single configuration for all cards" in shown(tuning)


@pytest.mark.slow
def test_the_clock_decides_only_where_it_is_named():
    # The loop is PoCL's alone, so that the clock must disagree with the model.
    source = """kernel void f(global int *x, int zero) {
        int v = x[get_global_id(0)], w = v;
    #ifdef __AMDGCN__
        for (int i = 0; i < 50 * TRIPS; i++) w = w * w + i;
    #else
        for (int i = 0; i < 20000 / TRIPS; i++) w = w * w + i;
    #endif
        x[get_global_id(0)] = v + 1 + (w & zero);
    }"""
    call = source, CARD, {"TRIPS": [1, 100]}
    assert tune(*call, launch=BOWL_LAUNCH).best() == {"TRIPS": 1}
    measured = tune(*call, launch=BOWL_LAUNCH, measure="pocl")
    assert measured.best() == {"TRIPS": 100}
    assert measured.table.measured_seconds.is_monotonic_increasing
    assert measured.table.measured_on.notna().all()
    assert all("that is not the gfx1100" in text for text in (shown(measured), repr(measured)))
    with pytest.raises(ArgumentError, match="To let another device's clock decide, name it"):
        tune(*call, launch=BOWL_LAUNCH, measure=True)
