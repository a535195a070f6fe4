"""Runs in nnU-Net's own environment, so it imports nothing of Fissura. `nnunet.py` calls it."""

import json
import math
import os
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

DATASET, CONFIGURATION = 1, "2d"
STEPS_PER_EPOCH, LEAST_EPOCHS = 250, 20  # the learning rate falls once an epoch
NARROW_FEATURES, NARROW_MEMORY_GB = (8, 64), 0.12
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def plan(size: str) -> None:
    from nnunetv2.experiment_planning import plan_and_preprocess_api as api

    threads = torch.get_num_threads()
    api.extract_fingerprint_dataset(DATASET, num_processes=threads, verbose=False)
    planner = api.ExperimentPlanner(DATASET)
    if size == "narrow":
        planner.UNet_base_num_features, planner.UNet_max_features_2d = NARROW_FEATURES
        planner.UNet_vram_target_GB = NARROW_MEMORY_GB
    planner.plan_experiment()
    api.preprocess_dataset(DATASET, configurations=[CONFIGURATION], num_processes=[threads])


def train(fold: str, steps: str) -> None:
    from nnunetv2.run.run_training import get_trainer_from_args, maybe_load_checkpoint

    os.environ["nnUNet_n_proc_DA"] = str(torch.get_num_threads() // 2)  # noqa: SIM112
    trainer = get_trainer_from_args(str(DATASET), CONFIGURATION, int(fold), device=DEVICE)
    per_epoch = min(STEPS_PER_EPOCH, math.ceil(int(steps) / LEAST_EPOCHS))
    trainer.num_epochs, trainer.save_every = math.ceil(int(steps) / per_epoch), 1
    trainer.num_iterations_per_epoch = per_epoch
    trainer.num_val_iterations_per_epoch = math.ceil(per_epoch / 25)
    save = trainer.save_checkpoint

    def save_whole(path: str) -> None:
        save(f"{path}.part")
        Path(f"{path}.part").replace(path)

    trainer.save_checkpoint = save_whole
    maybe_load_checkpoint(trainer, continue_training=True, validation_only=False)
    trainer.run_training()


def serve(folder: str, quick: str) -> None:
    """For each path of an array (channels, H, W) on a line, replaces it by the probabilities."""
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor

    def load_data_only(*arguments: Any, **options: Any) -> Any:
        options["weights_only"] = True
        return torch.serialization.load(*arguments, **options)

    # A checkpoint's log holds NumPy's numbers, under the names of either of its versions.
    scalar = np.float32().__reduce__()[0]
    kinds = (type(np.dtype(code)) for code in "fdl")
    allowed: list[Any] = [scalar, (scalar, "numpy.core.multiarray.scalar"), np.dtype, *kinds]
    thorough = not json.loads(quick)
    predictor = nnUNetPredictor(
        0.5 if thorough else 0.9, True, thorough, device=DEVICE, allow_tqdm=False
    )
    folds = [
        path.parent.name[5:] for path in sorted(Path(folder).glob("fold_*/checkpoint_final.pth"))
    ]
    with patch("torch.load", load_data_only), torch.serialization.safe_globals(allowed):
        predictor.initialize_from_trained_model_folder(folder, folds)
    for line in sys.stdin:
        image = np.load(line[:-1])[:, None].astype(np.float32)
        _, chances = predictor.predict_single_npy_array(
            image, {"spacing": (999, 1, 1)}, None, None, True
        )
        np.save(line[:-1], chances[:, 0].astype(np.float16))
        print(file=replies, flush=True)


if __name__ == "__main__":
    commands: dict[str, Any] = {"plan": plan, "train": train, "serve": serve}
    commands[sys.argv[1]](*sys.argv[2:])
