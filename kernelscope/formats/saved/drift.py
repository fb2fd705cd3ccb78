"""How the figures of a fresh build differ from recorded ones, and which inputs differ too."""

from typing import Any

from kernelscope.formats.saved.record import FigureTable

_INPUTS = {"compiler": "toolchain", "source_hash": "source", "options": "options"}


def differences(saved: FigureTable, fresh: FigureTable) -> tuple[list[str], list[str]]:
    """A line for each figure that drifted, and one for each input that changed."""
    before, after = saved.by_row(), fresh.by_row()
    drifted = [f"{_title(key)}: is no longer built" for key in before if key not in after]
    drifted += [f"{_title(key)}: is new" for key in after if key not in before and not saved.is_sample]
    changed: dict[str, None] = {}
    for key, old in before.items():
        new = after.get(key, old)
        for name in old:  # a column that a later release has added is no drift
            if old[name] != new.get(name):
                change = f"{_shown(old[name])} -> {_shown(new.get(name))}"
                if name in _INPUTS:
                    changed[f"{_INPUTS[name]}: {change}"] = None
                elif name == "status" or old["status"] == new["status"]:
                    drifted.append(f"{_title(key)}: {name} {change}")
    return drifted, list(changed)


def _title(key: tuple[str, str, str]) -> str:
    kernel, device, variant = key
    return f"{kernel or 'the source'} on {device}" + (f", {variant}" if "=" in variant else "")


def _shown(value: Any) -> str:
    return "missing" if value is None else str(value)
