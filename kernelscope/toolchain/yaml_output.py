"""Read the YAML that the compilers write."""

from typing import Any

import yaml

_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader


def load_yaml(text: str) -> Any:
    """One document as text, lists and dicts. Tags are ignored, so nothing in it can run."""
    return yaml.load(text, _LOADER)
