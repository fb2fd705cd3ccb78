"""Where kernelscope keeps things."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """The folder that ``kernelscope setup`` installs into. Many users can share one."""
    return _folder("KERNELSCOPE_HOME", platformdirs.user_data_path("kernelscope", appauthor=False))


def cache_dir() -> Path:
    """The folder of the build cache."""
    return _folder("KERNELSCOPE_CACHE_DIR", platformdirs.user_cache_path("kernelscope", appauthor=False))


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()
