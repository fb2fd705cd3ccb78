"""The comparison of kernels and variants, as a picture that needs no plotly."""

from markupsafe import Markup

from kernelscope.views.charts import heat
from kernelscope.views.charts.comparison import comparison
from kernelscope.views.charts.svg import picture
from kernelscope.views.overview import Overview


def render(overview: Overview) -> Markup:
    if maps := heat.heat_maps(overview):
        return heat.picture(maps)
    chart = comparison(overview)
    return picture(chart) if chart else Markup()
