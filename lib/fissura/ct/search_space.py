"""The values that tuning tries for each method."""

from typing import Any

import numpy as np

from fissura.scan_config import PARAMETERS, Parameters

Space = dict[str, tuple[float, list[float]]]  # the first value, and all; the threshold comes last


def _steps(low: float, high: float, count: int) -> tuple[float, list[float]]:
    """Thresholds, each a fixed factor above the last."""
    return low, [float(f"{value:.3g}") for value in np.geomspace(low, high, count)]


def search_space(method: str, width: int) -> Space:
    sigma = width / 2, {1: [0.5, 0.75], 3: [1, 1.25, 1.5, 2], 5: [1.5, 2, 2.5, 3]}[width]
    plate: Space = {"sigma": sigma, "alpha": (0.5, [0.03, 0.1, 0.2, 0.5, 1, 3])}
    plate["beta"] = 0.5, [0.1, 0.3, 0.5, 1, 3]
    votes = [0.1, 0.2, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95]
    spaces: dict[str, Space] = {
        "sheet": {
            "sigma": sigma,
            "delta": (1, [0.25, 0.5, 1, 1.5, 2, 3]),
            "rho": (1, [0.25, 0.5, 1]),
            "threshold": _steps(0.1, 4, 48),
        },
        "frangi": {**plate, "threshold": _steps(8, 200, 40)},
        "template_matching": {
            "c": (width, [width]),
            "half_length": (3, [2, 3, 4, 5]),
            "b": (min(width, 3), [1, 2, 3]),
            "n": (16, [8, 12, 16, 20]),
            "threshold": _steps(0.28 if width == 1 else 0.38, 0.75, 20),
        },
        "adaptive_morphology": {
            "sigma": (0 if width == 1 else 1, [0, 0.5, 1] if width == 1 else [1, 1.5, 2]),
            "half_length": (3, [1, 2, 3, 4]),
            "line_half_length": (width + 2, [width, width + 1, width + 2, width + 4]),
            "n": (16, [12, 16, 20]),
            "delta_max": (0.5, [0.5]),
            "k": _steps(1, 7, 28),
        },
        "minimal_paths": {
            "length": (12, [6, 12, 24, 48]),
            "threshold": _steps(0.02, 0.8, 40),
        },
        "percolation": {
            "preselection": (40, [15, 20, 28, 40, 55, 75, 100]),
            "epsilon": (-0.5, [-1, -0.5, -0.1, 0.1, 0.3]),
            "window": (3, [2, 3, 4, 5]),
            "f": (0.6, [0.3, 0.45, 0.6, 0.75, 0.87]),
            **plate,
            "tau": (1, [1, 2, 3, 4, 5, 7, 10, 14, 20, 28, 40, 55, 75]),
        },
        "random_forest": {"threshold": (0.5, votes)},
        "unet": {"threshold": (0.5, [round(1 - miss, 4) for miss in _steps(0.7, 0.001, 28)[1]])},
    }
    return spaces[method]


def parameters_at(method: str, values: dict[str, Any]) -> Parameters:
    """The paper gives Frangi's filter one scale, as its cracks have one width."""
    if method in ("frangi", "percolation"):
        values["sigma_min"] = values["sigma_max"] = values.pop("sigma")
    if method == "percolation":
        frangi = {key: values.pop(key) for key in ("sigma_min", "sigma_max", "alpha", "beta")}
        values["preselection"] = {**frangi, "threshold": values["preselection"]}
    return PARAMETERS[method](**values)
