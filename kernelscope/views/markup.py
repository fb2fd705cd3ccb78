"""Templates, and the styles and scripts that go with them."""

import base64
import functools
import traceback
from collections.abc import Callable
from pathlib import Path

import jinja2
from markupsafe import Markup

from kernelscope.errors import KernelscopeError

_HERE = Path(__file__).parent
# In the order in which they define what the next ones use.
_SCRIPTS = (
    *("dom.js", "host.js", "archive.js", "catalogue.js", "keys.js", "places.js", "scroller.js"),
    *("source.js", "code.js", "profile.js", "workbench.js", "explorer.js", "table.js", "main.js"),
)

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def fill(template: str, **values: object) -> Markup:
    """A template, with every value escaped that is not Markup already."""
    return Markup(_TEMPLATES.get_template(template).render(values))


def guarded(draw: Callable[[], Markup]) -> Markup:
    """What a drawing or a tab gives. A bug in one is reported in its place, and must not cost the user the others."""
    try:
        return draw()
    except KernelscopeError:
        raise
    except Exception:
        return fault()


def fault() -> Markup:
    """The exception that is being handled."""
    return fill("fault.html", trace=traceback.format_exc(-3))


def image_uri(svg: str) -> str:
    """An untrusted notebook drops inline SVG, but shows it as the source of an image."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def picture_of(svg: str, description: str, caption: str = "", widest: int | None = None) -> Markup:
    """An image element. A drawing whose width is 100% stretches with the page, up to ``widest`` pixels."""
    return fill("picture.html", uri=image_uri(svg), description=description, caption=caption, widest=widest)


@functools.cache
def assets() -> Markup:
    """The style and script elements. Each output carries its own, so that it needs no other cell."""
    styles = tuple(sorted(path.name for path in (_HERE / "static").glob("*.css")))
    return fill("assets.html", style=_joined(styles), script=_joined(_SCRIPTS))


def _joined(names: tuple[str, ...]) -> Markup:
    """Without indents and lines of comment, since every output of a notebook has a copy."""
    texts = ((_HERE / "static" / name).read_text(encoding="utf-8") for name in names)
    lines = (line.strip() for text in texts for line in text.splitlines())
    return Markup("\n".join(line for line in lines if line and not line.startswith("//")))
