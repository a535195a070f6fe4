"""nnU-Net, through the real package in an environment of its own: data, training and prediction."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.classes import CLASSES, IGNORE
from fissura.errors import InputError
from fissura.formats.images import write_labels
from fissura.formats.nnunet import CHECKPOINT, read_model_folder
from fissura.model_config import Model, NnUnet
from fissura.parallel import for_each, threads
from fissura.probabilities import CERTAIN
from fissura.segmentation.dataset import plain_labels
from fissura.segmentation.generated import training_pools
from fissura.segmentation.interface import Segmenter, by_class, found_by

DRIVER = Path(__file__).with_name("nnunet_driver.py")
DATASET = "Dataset001_Damage"
RUN = "nnUNetTrainer__nnUNetPlans__2d"
FOLDS = 5


def _command(settings: NnUnet, *arguments: object) -> list[str]:
    return list(map(str, [settings.interpreter, "-I", DRIVER, *arguments]))


def _environment(**folders: Path) -> dict[str, str]:
    counts = {"nnUNet_def_n_proc": threads(), "nnUNet_n_proc_DA": threads()}
    named = {f"nnUNet_{name}": path.absolute() for name, path in folders.items()}
    return {**os.environ, **{key: str(value) for key, value in (counts | named).items()}}


def plan(data: Path, model: Model, preprocessed: Path) -> None:
    """Write the training photos in nnU-Net's layout, and let it plan and preprocess."""
    samples = [s for pool in training_pools(data, model, [1, 2, 3]) for s in pool.samples]
    if len(samples) < FOLDS:
        raise InputError(f"{data} has under {FOLDS} photos to train on. Add some.")
    preprocessed.mkdir(parents=True)
    with TemporaryDirectory(dir=preprocessed) as raw:

        def write(number: int) -> None:
            labels = plain_labels(samples[number].allowed)
            labels[labels == IGNORE] = len(CLASSES)
            write_labels(Path(raw, DATASET, f"labelsTr/{number}.png"), labels)
            write_labels(Path(raw, DATASET, f"imagesTr/{number}_0000.png"), samples[number].pixels)

        for_each(write, range(len(samples)), "Writing photos")
        about = {
            "channel_names": dict(enumerate("RGB")),
            "labels": {name: code for code, name in enumerate([*CLASSES, "ignore"])},
            "numTraining": len(samples),
            "file_ending": ".png",
        }
        Path(raw, DATASET, "dataset.json").write_text(json.dumps(about))
        folders = _environment(raw=Path(raw), preprocessed=preprocessed)
        subprocess.run(_command(model.nnunet, "plan", model.size), env=folders, check=True)


def train_fold(model: Model, fold: int, preprocessed: Path, state: Path, out: Path) -> None:
    """`state` keeps the checkpoints that an interrupted run resumes from."""
    run = state / DATASET / RUN
    if not (final := run / f"fold_{fold}" / CHECKPOINT).exists():
        folders = _environment(preprocessed=preprocessed, results=state)
        subprocess.run(_command(model.nnunet, "train", fold, model.steps), env=folders, check=True)
    out.mkdir(parents=True)
    for path in (final, run / "plans.json", run / "dataset.json"):
        shutil.copy(path, out)


def gather(folds: list[Path], folder: Path) -> None:
    """The ensemble, as a model folder that nnU-Net's own commands read too."""
    for number, fold in enumerate(folds):
        (folder / f"fold_{number}").mkdir(parents=True)
        shutil.copy(fold / CHECKPOINT, folder / f"fold_{number}")
    for name in ("plans.json", "dataset.json"):
        shutil.copy(folds[0] / name, folder)


@contextmanager
def served(folder: Path, settings: NnUnet) -> Iterator[Segmenter]:
    names, channels = read_model_folder(folder, settings.labels)
    command, one_at_a_time = _command(settings, "serve", folder, int(settings.quick)), Lock()
    with (
        TemporaryDirectory() as scratch,
        subprocess.Popen(
            command, 0, None, subprocess.PIPE, subprocess.PIPE, env=_environment()
        ) as driver,
    ):
        file = Path(scratch, "photo.npy")

        def predict(pixels: NDArray) -> NDArray:
            assert driver.stdin and driver.stdout
            if channels == 1:
                pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
            with one_at_a_time:
                np.save(file, pixels.transpose(2, 0, 1))
                if driver.poll() is not None or not (
                    driver.stdin.write(bytes(file) + b"\n") and driver.stdout.readline()
                ):
                    raise InputError(
                        f"nnU-Net could not run {folder}; the log says why. Its checkpoints may "
                        "hold only data, and 'nnunet.python' must have its trainer."
                    )
                chances = np.load(file)
            return (by_class(chances, names) * CERTAIN + 0.5).astype(np.uint8)

        yield Segmenter(predict, found_by(names))
