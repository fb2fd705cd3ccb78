"""What the charts say, and in Chromium that it can be read."""

import base64
import itertools
import json
import xml.etree.ElementTree as ET
from pathlib import Path

import plotly
import plotly.graph_objects as go
import pytest
from bs4 import BeautifulSoup
from lab import new_page
from msgspec import structs
from samples import CASES

import kernelscope
from kernelscope.api.report import Report
from kernelscope.records.variants import Variant
from kernelscope.views.charts import Chart, Plot, Series, figure, heat, svg, tradeoff
from kernelscope.views.charts.comparison import comparison
from kernelscope.views.charts.labels import fitted
from kernelscope.views.charts.layout import NARROWEST, ChartLayout
from kernelscope.views.display import bundles
from kernelscope.views.overview import Overview

SHARED_SUM = """kernel void a_kernel_with_a_name_as_long_as_those_that_generators_write(global float *x, int n) {
    float s = 0;
    #pragma unroll 1
    for (int k = 0; k < n; k++) s = s * s + x[k];
    for (int w = 0; w < W; w++) x[get_global_id(0) + w * get_global_size(0)] = s;
}"""
BOXES = """() => [...document.querySelectorAll("text")].filter(text => text.textContent.trim()).map(text => {
    const {left, right, top, bottom} = text.getBoundingClientRect();
    return [text.textContent, left, right, top + 2, bottom - 2];
})"""


def chart_of(report):
    return comparison(Overview(report))


def svg_in(html):
    return base64.b64decode(BeautifulSoup(html, "html.parser").img["src"].partition(",")[2]).decode()


def renamed(report, variant_of, values=(None,)):
    """The same builds as other variants, with no compiling."""
    entries = [structs.replace(e, variant=Variant(variant_of(e.variant, x))) for e in report.entries for x in values]
    return Report(entries, report.launch)


@pytest.fixture(scope="module")
def widths():
    return kernelscope.analyze(SHARED_SUM, "Turks,H100", sweep={"W": [1, 2, 4, 8, 16]})


@pytest.fixture(scope="module")
def timed(widths):
    return Report(widths.entries, kernelscope.Launch("1048576 / W", args={"n": 256}))


@pytest.fixture(scope="module")
def grid(timed):
    return renamed(timed, lambda variant, name: (*variant.values, ("A_LONG_NAME_OF_A_MACRO", name)), (1, 20, 300))


def test_the_chart_has_the_figures_of_the_table_for_plotly_and_as_a_picture():
    report = kernelscope.analyze(CASES / "power.cl")
    bundle = bundles(report)[1]
    bars = go.Figure(bundle[figure.MIME_TYPE]).data[-2]
    assert (bars.name, bars.y) == ("Turks", ("precise", "fast"))
    assert list(bars.x) == list(report.stats.query("device == 'Turks'").alu)
    assert {"precise", "Cypress", str(bars.x[0])} <= set(ET.fromstring(svg_in(bundle["text/html"])).itertext())


def test_the_chart_keeps_the_order_of_devices_when_the_first_row_fails():
    source = "kernel void d(global double *x) { x[0] *= x[1]; } kernel void f(global int *x) { x[0] = 1; }"
    drawn = go.Figure(bundles(kernelscope.analyze(source, "Turks,gfx1100"))[1][figure.MIME_TYPE])
    assert [bars.name for bars in drawn.data[:2]] == ["Turks", "gfx1100"]


def test_each_card_has_its_own_scale_and_speed_comes_first(widths):
    drawn = go.Figure(figure.figure(chart_of(widths)))
    for line, card, axis in zip(drawn.data, ("Turks", "H100"), ("yaxis", "yaxis2"), strict=False):
        assert (line.type, line.name, line.x) == ("scatter", card, (1, 2, 4, 8, 16))
        assert line.y == pytest.approx(list(widths.stats.query("device == @card").throughput), rel=1e-3)
        assert max(line.y) > 0.9 * drawn.layout[axis].range[1]


def test_with_a_global_size_it_is_the_time_that_is_drawn(timed):
    first, turks = chart_of(timed).plots[0], timed.stats.query("device == 'Turks'")
    assert turks.throughput.is_monotonic_decreasing
    assert turks.est_seconds.is_monotonic_decreasing
    factor = {"Time (ms)": 1e3, "Time (µs)": 1e6}[first.title]
    assert first.series[0].values == pytest.approx(list(turks.est_seconds * factor), rel=1e-3)


def test_assumed_trips_are_marked(widths, timed, grid):
    assumed = bundles(widths)[1]
    assert "≈ M items/s" in svg_in(assumed["text/html"])
    assert assumed[figure.MIME_TYPE]["data"][0]["line"]["dash"] == "dot"
    assert "≈" not in json.dumps(figure.figure(chart_of(timed)), ensure_ascii=False)
    assert heat.heat_maps(Overview(Report(grid.entries))).rows[0][1][0].title == "≈ M items/s"


def test_what_never_changes_is_not_drawn(timed):
    same = renamed(Report(timed.entries[:1]), lambda _, n: (("N", n),), range(8))
    assert [plot.title for plot in chart_of(same).plots] == ["M items/s"]


def test_one_kernel_has_a_chart_only_on_several_cards(widths):
    one = [entry for entry in widths.entries if entry.variant.get("W") == 1]
    bars = figure.figure(chart_of(Report(one)))["data"][0]
    assert bars["y"] == ["Turks", "H100"]
    assert all(text.startswith("≈") for text in bars["text"])
    assert figure.MIME_TYPE not in bundles(Report(one[:1]))[1]


def test_of_too_many_bars_the_first_and_the_fastest_are_kept(widths):
    turks = Report([entry for entry in reversed(widths.entries) if entry.device == "Turks"])
    chart = chart_of(renamed(turks, lambda variant, n: (("V", f"w{variant.get('W')}_{n}"),), range(9)))
    assert chart.plots[0].places[0] == "V=w16_0"
    assert max(chart.plots[0].series[0].values) == pytest.approx(turks.stats.throughput.max(), rel=1e-3)
    assert "16 of 45 builds" in chart.caption


def test_a_line_far_below_another_gets_a_logarithmic_axis():
    plot = Plot("Time", (1, 2, 3), (Series("slow", (900, 800, 700)), Series("fast", (1, 1, 5))))
    y = ChartLayout(Chart("lines", (plot,), "")).frames[0].y
    assert y(1) - y(5) > 20


def test_a_uniform_map_has_the_colour_of_the_best(timed, grid):
    varied = heat.heat_maps(Overview(grid)).rows[0][1][0]
    first = Report(timed.entries[:1], kernelscope.Launch(4096))
    maps = heat.heat_maps(Overview(renamed(first, lambda _, n: (("A", n // 3), ("B", n % 3)), range(9))))
    (uniform,) = maps.rows[0][1]
    best, worst = map(varied.shade, varied.extent)
    assert heat.figure(maps)["data"][0]["colorscale"][0][1] == uniform.shade(uniform.extent[0]) == best != worst


def test_a_maps_ticks_name_its_values(grid):
    axes = heat.figure(heat.heat_maps(Overview(grid)))["layout"]["template"]["layout"]
    assert axes["xaxis"]["tickvals"] == axes["xaxis"]["ticktext"] == ["1", "2", "4", "8", "16"]


def test_shortened_names_stay_apart():
    names = [f"{'a' * 40}_{middle}_{'z' * 40}" for middle in ("rows", "columns")]
    rows, columns, _ = fitted([*names, "tone"], 140)
    assert ("rows" in rows, "col" in columns, len(rows)) == (True, True, 20)


@pytest.fixture(scope="module")
def drawings(widths, timed, grid):
    """Each as a figure, if it has one, and as a picture."""
    words = renamed(timed, lambda v, _: (("W", v.get("W")), ("MODE", f"a_value_that_is_long_{v.get('W')}_" * 3)))
    bars = Report([entry for entry in words.entries if entry.variant.get("W") < 8], timed.launch)
    cards = Report([entry for entry in widths.entries if entry.variant.get("W") == 1])
    charts = [chart_of(each) for each in (widths, words, bars, cards)]
    functions = renamed(bars, lambda v, n: (("F", f"native_function_{n}"), ("W", v.get("W"))), range(4))
    maps = [heat.heat_maps(Overview(each)) for each in (grid, functions)]
    points = [tradeoff.Point(f"{'name_' * 12}{n}", x, 1 + n / 50, 0.1, True) for n, x in enumerate((None, 0, 1e-7, 2))]
    drawn = [(figure.figure(chart), svg.draw(chart)) for chart in charts]
    drawn += [(heat.figure(each), svg_in(heat.picture(each))) for each in maps]
    return [*drawn, (None, tradeoff.draw(points, "Error"))]


def assert_readable(page, width):
    boxes = page.evaluate(BOXES)
    assert len(boxes) > 5
    assert [text for text, left, right, top, bottom in boxes if left < -1 or right > width + 1 or top < 0] == []
    pairs = itertools.combinations(boxes, 2)
    assert [(a[0], b[0]) for a, b in pairs if a[1] < b[2] and b[1] < a[2] and a[3] < b[4] and b[3] < a[4]] == []


@pytest.mark.parametrize("renderer", ["picture", pytest.param("plotly", marks=pytest.mark.slow)])
def test_no_text_overprints_or_leaves_the_page(browser, drawings, renderer):
    page = new_page(browser)
    page.set_content('<body style="margin:0"><div></div>')
    if renderer == "plotly":
        page.add_script_tag(path=Path(plotly.__file__).parent / "package_data" / "plotly.min.js")
    for width, (drawn, picture) in itertools.product((NARROWEST, 1200), drawings):
        page.set_viewport_size({"width": width, "height": 1200})
        if renderer == "picture":
            page.evaluate("svg => { document.body.firstChild.innerHTML = svg }", picture)
        elif drawn:
            page.evaluate("async drawn => { await Plotly.newPlot(document.body.firstChild, drawn) }", drawn)
        else:
            continue
        assert_readable(page, width)
    page.close()
