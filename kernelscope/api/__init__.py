"""The public functions, and the Report that they return."""

from kernelscope.records.display import show_with


def _show(value: object) -> None:
    from kernelscope.views.display import show  # slow to import, and a script never needs it

    show(value)


def _page(value: object) -> str:
    from kernelscope.views.studies.studies import study_page

    return study_page(value)


show_with(_show, _page)
