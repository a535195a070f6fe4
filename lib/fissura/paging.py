"""Arrays that `store.load` has mapped from a file."""

import mmap

import numpy as np
from numpy.typing import NDArray


def release(*arrays: NDArray) -> None:
    """Give back the memory of rows that were only read. Any other array is left as it is."""
    for array in arrays:
        owner: object = array
        while isinstance(owner, np.ndarray | memoryview):
            owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
        if isinstance(owner, mmap.mmap) and array.flags.c_contiguous:
            start = array.ctypes.data - np.frombuffer(owner, np.uint8).ctypes.data
            first = start + -start % mmap.PAGESIZE
            if (size := (start + array.nbytes - first) // mmap.PAGESIZE * mmap.PAGESIZE) > 0:
                owner.madvise(mmap.MADV_DONTNEED, first, size)
