"""Open3D, with its viewer and its machine learning left until someone asks for them.

They take five sixths of its import, which every job that casts a ray would pay.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

LATER = ("open3d.ml", "open3d.visualization")
PACKAGES = {
    "libGL.so": ("libgl1", "mesa-libGL"),
    "libX11.so": ("libx11-6", "libX11"),
    "libgomp.so": ("libgomp1", "libgomp"),
    "libudev.so": ("libudev1", "systemd-libs"),
}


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
    except (ImportError, OSError) as error:
        if not (missing := [name for name in PACKAGES if name in str(error)]):
            raise
        debian, red_hat = PACKAGES[missing[0]]
        raise ImportError(
            f"Open3D needs the system library {missing[0]}. Install the package {debian} on Debian "
            f"or Ubuntu, or {red_hat} on Red Hat."
        ) from None
    finally:
        for name in [name for name in sys.modules if name.startswith(LATER)]:
            del sys.modules[name]
    vars(library)["__getattr__"] = _on_demand
    return library


o3d = _imported()
