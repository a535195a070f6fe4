"""Open3D, with its viewer and its machine learning left until someone asks for them.

They take five sixths of its import, which every job that casts a ray would pay.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

LATER = ("open3d.ml", "open3d.visualization")


def _on_demand(name: str) -> ModuleType:
    if f"open3d.{name}" not in LATER:
        raise AttributeError(f"module 'open3d' has no attribute '{name}'")
    return import_module(f"open3d.{name}")


def _imported() -> Any:
    if "open3d" in sys.modules:
        return import_module("open3d")
    sys.modules.update({name: ModuleType(name) for name in LATER})
    try:
        library = import_module("open3d")
    finally:
        for name in [name for name in sys.modules if name.startswith(LATER)]:
            del sys.modules[name]
    vars(library)["__getattr__"] = _on_demand
    return library


o3d = _imported()
