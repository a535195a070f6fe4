"""Times DIPlib's and ITK's Hessian filters on a .npy volume. Runs in the peers' environment."""

import json
import os
import sys
import time

import diplib
import itk
import numpy as np

volume, sigma = np.load(sys.argv[1]).astype(np.float32), float(sys.argv[2])
diplib.SetNumberOfThreads(os.cpu_count())


def with_diplib(array: np.ndarray) -> None:
    diplib.Eigenvalues(diplib.Hessian(diplib.Image(array), [sigma] * 3))


def with_itk(array: np.ndarray) -> None:
    hessian = itk.hessian_recursive_gaussian_image_filter(itk.image_from_array(array), sigma=sigma)
    itk.hessian_to_objectness_measure_image_filter(hessian, object_dimension=2, bright_object=False)


seconds = {}
for name, work in (("DIPlib", with_diplib), ("ITK", with_itk)):
    work(volume[:16, :16, :16].copy())  # ITK loads its modules on first use
    start = time.perf_counter()
    work(volume)
    seconds[name] = time.perf_counter() - start
print(json.dumps(seconds))
