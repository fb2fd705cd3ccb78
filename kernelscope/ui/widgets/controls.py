"""The widgets that compile a cell again with other settings."""

import dataclasses
import shlex
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from kernelscope.api.analysis import DEFAULT_DEVICES
from kernelscope.devices import catalogue
from kernelscope.errors import KernelscopeError
from kernelscope.records.options import split_words
from kernelscope.ui.options.request import Request, join_macros
from kernelscope.ui.options.studies import StudyOptions
from kernelscope.views.markup import fill

Rebuild = Callable[[Request, Callable[[str], None]], None]
"""Builds a request and shows the result. It tells its progress, as HTML, to the second argument."""

_GROUP_SIZES = ("32", "64", "128", "192", "256", "512", "1024")


class Controls:
    """Devices, build options and work-group size. A change that fails leaves the last result in place."""

    def __init__(self, request: Request, rebuild: Rebuild) -> None:
        self._request, self._rebuild = request, rebuild
        sizes = dict.fromkeys([*_GROUP_SIZES, request.work_group_size or _GROUP_SIZES[0]])
        cards = [(f"{card.name} ({card.codename})", card.name) for card in catalogue()]
        layout = ipywidgets.Layout()  # shared, since each widget costs a message; the page's CSS sets the sizes
        self.devices = ipywidgets.Text(
            ",".join(request.devices) or DEFAULT_DEVICES, description="Devices", continuous_update=False, layout=layout
        )
        self.add = ipywidgets.Dropdown(options=[("Add…", ""), *cards], layout=layout, tooltip="Add a card")
        self.options = ipywidgets.Text(
            shlex.join(request.options),
            description="Options",
            placeholder="-DN=4 -cl-fast-relaxed-math",
            continuous_update=False,
            layout=layout,
            style=self.devices.style,
        )
        self.group = ipywidgets.Dropdown(
            options=[("default", ""), *((size, size) for size in sizes)],
            value=request.work_group_size or "",
            description="Work-group",
            tooltip="The size to plan for in kernels with no reqd_work_group_size",
            layout=layout,
            style=self.add.style,
        )
        self.status = ipywidgets.HTML(layout=layout)
        self.advise = ipywidgets.Button(
            description="Advise", tooltip="Build candidate fixes, and show those that gain", layout=layout
        )
        self.advise.on_click(lambda _button: self._changed(None, advise=True))
        self._children = [self.devices, self.add, self.options, self.group, self.advise, self.status]
        self.box = ipywidgets.Box(self._children, layout=layout, _dom_classes=["ks-controls"])
        self.add.observe(self._add_card, "value")
        for control in (self.devices, self.options, self.group):
            control.observe(self._changed, "value")

    def bundle(self) -> dict[str, Any]:
        """The output. Where widgets cannot be shown, it is blank."""
        return {**self.box._repr_mimebundle_(), "text/html": "", "text/plain": ""}

    def offer(self, widgets: Sequence[Any]) -> None:
        """Show widgets that act on the present report, in place of those for the last."""
        self.box.children = [*self._children, *widgets]

    def _add_card(self, _change: object) -> None:
        if card := self.add.value:
            self.add.value = ""
            self.devices.value = ",".join(filter(None, [self.devices.value.strip(", "), card]))

    def _changed(self, _change: object, *, advise: bool = False) -> None:
        try:
            request = dataclasses.replace(
                self._request,
                devices=(self.devices.value,),
                options=join_macros(split_words(self.options.value)),
                work_group_size=self.group.value or None,
                studies=StudyOptions(advise=advise).over(self._request.studies),
            )
            self._rebuild(request, self._say)
        except (KernelscopeError, KeyboardInterrupt) as error:
            self._say(fill("status.html", error=str(error) or "Interrupted.", flags=None))
        else:
            self._say(fill("status.html", error=None, flags=_flags(request)))

    def _say(self, html: str) -> None:
        self.status.value = str(html)


def _flags(request: Request) -> str:
    """What gives this result on the magic's line."""
    options = ["-o", shlex.join(request.options)] if request.options else []
    size = ["--work-group-size", request.work_group_size] if request.work_group_size else []
    return shlex.join(["--devices", *request.devices, *options, *size, *["--advise"] * request.studies.advise])
