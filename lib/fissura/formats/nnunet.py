"""The model folder that nnU-Net's training writes."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from fissura.errors import InputError

CHECKPOINT = "checkpoint_final.pth"
NAMES = {
    "background": "background|bg",
    "crack": "cracks?|cracking",
    "spalling": "spalls?|spallings?",
    "corrosion": r"corrosion|rust|(exposed\W?_?)?rebars?",
}
# nnU-Net imports and calls whatever its plans name.
NETWORKS = r"dynamic_network_architectures\.architectures\.\w+\.[A-Z]\w*"
LAYERS = r"torch\.nn\.(modules\.\w+\.)?[A-Z]\w*"


def _check_plans(path: Path) -> None:
    for configuration in json.loads(path.read_bytes())["configurations"].values():
        if network := configuration.get("architecture"):
            layers = (network["arch_kwargs"][key] for key in network["_kw_requires_import"])
            named = [(network["network_class_name"], NETWORKS), *((n, LAYERS) for n in layers if n)]
            for name, pattern in named:
                if not re.fullmatch(pattern, name):
                    raise InputError(
                        f"{path} would run {name}, which is none of nnU-Net's networks or torch's "
                        "layers. Export the model as an .onnx file."
                    )


def read_model_folder(folder: Path, renamed: Mapping[str, str]) -> tuple[list[str], int]:
    """The class of each output channel, and the number of input channels."""
    try:
        _check_plans(folder / "plans.json")
        about = json.loads((folder / "dataset.json").read_bytes())
        codes = {int(code): name for name, code in about["labels"].items() if name != "ignore"}
        channels = len(about["channel_names"])
        next(folder.glob(f"fold_*/{CHECKPOINT}"))
    except (OSError, ValueError, KeyError, TypeError, AttributeError, StopIteration):
        raise InputError(
            f"{folder} is no nnU-Net model with one code per label. Give the folder that holds "
            f"plans.json, dataset.json and fold_0/{CHECKPOINT}."
        ) from None
    if channels not in (1, 3):
        raise InputError(f"{folder} takes {channels} channels. Give a model of RGB or grey photos.")
    given, names = {name.lower(): kind for name, kind in renamed.items()}, []
    for _, label in sorted(codes.items()):
        known = (kind for kind, name in NAMES.items() if re.fullmatch(name, label.strip().lower()))
        if not (kind := given.get(label.lower()) or next(known, None)):
            raise InputError(
                f"{folder} has the label '{label}'. Say which of {', '.join(NAMES)} it is, as in "
                f"nnunet: {{labels: {{{label}: background}}}}."
            )
        names.append(kind)
    return names, channels
