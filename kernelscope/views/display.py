"""Show a comparison, a split or advice by itself: as HTML in a notebook, and as text elsewhere."""

from IPython.display import display

from kernelscope.views import page
from kernelscope.views.document.blocks import as_html, as_text
from kernelscope.views.studies.studies import Study, study_blocks


def show(study: Study) -> None:
    blocks = study_blocks(study)
    bundle = {"text/html": str(page.frame([as_html(blocks)])), "text/plain": as_text(blocks)}
    display(bundle, raw=True, display_id=True)  # type: ignore[no-untyped-call]
