"""Importing the libraries that only some features need."""

import sys
from importlib import import_module
from types import ModuleType

_LAST_SUPPORTED_PYTHON = {"onnxruntime": (3, 14), "ray": (3, 14)}
"""The libraries that have no build for the latest Python. setup.cfg leaves them out of their extras there."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that comes with one of the package's extras, or raise an error that says how to get it."""
    try:
        return import_module(module)
    except ImportError:
        raise ImportError(_how_to_install(module.partition(".")[0], extra)) from None


def _how_to_install(library: str, extra: str) -> str:
    python = sys.version_info[:2]
    last_supported = _LAST_SUPPORTED_PYTHON.get(library, python)
    if python > last_supported:
        return (
            f"This needs {library}, which had no build for Python {python[0]}.{python[1]} when this version of absa-hf "
            f"was made. Install absa-hf with its `{extra}` extra on Python {last_supported[0]}.{last_supported[1]}."
        )
    return f"This needs {library}. Install the package with its `{extra}` extra, or: pip install {library}"
