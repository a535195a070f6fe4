"""The compiled core of stereo: PatchMatch on slanted planes.

A plane is (w, dw/dx, dw/dy), since the inverse depth w of a plane is linear in the pixel
coordinates. A source photo is a 3 x 4 matrix that takes (x, y, 1, w) to its own homogeneous pixel.
Coordinates are array indices, and there is a plane for every STEP-th pixel.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

F = np.float32
STEP = 2
REACH = 5
# 32 samples, which is a whole number of vector registers, on a quincunx within REACH.
_Y, _X = np.mgrid[-3:4, -3:4].reshape(2, -1)
_NEAREST = np.argsort(_X**2 + _Y**2, kind="stable")[1:33]
OFFSET_X, OFFSET_Y = (1.45 * _X[_NEAREST]).astype(F), (1.45 * _Y[_NEAREST]).astype(F)
SAMPLES = len(OFFSET_X)
WORST = F(0.7)  # a source that disagrees this much is taken as hidden, and counts no further
MIN_DEVIATION = 2.5  # of a window's contrast-normalised grey values; less is blank

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
inlined = njit(inline="always", fastmath=True, error_model="numpy")


def packed(image: NDArray) -> NDArray:
    """Each 8-bit pixel with its three next neighbours, so that one load can interpolate."""
    wide = np.pad(image, (0, 1), "edge").astype(np.uint32)
    return wide[:-1, :-1] | wide[:-1, 1:] << 8 | wide[1:, :-1] << 16 | wide[1:, 1:] << 24


@inlined
def _sample(images: NDArray, start: int, stride: int, x: F, y: F) -> F:
    column, row = np.int32(x), np.int32(y)
    four = images[np.uint32(start + row * stride + column)]
    a, b = F(np.int32(four & 255)), F(np.int32(four >> 8 & 255))
    c, d = F(np.int32(four >> 16 & 255)), F(np.int32(four >> 24 & 255))
    top, bottom = a + (b - a) * (x - F(column)), c + (d - c) * (x - F(column))
    return top + (bottom - top) * (y - F(row)) - F(128)


@kernel
def _cost(
    window: NDArray,
    images: NDArray,
    sources: NDArray,
    x: F,
    y: F,
    w: F,
    a: F,
    b: F,
    height: int,
    width: int,
) -> F:
    """The mean over the sources of 1 - NCC, each capped at WORST."""
    total = F(0)
    for s in range(len(sources)):
        m = sources[s]
        z = m[2, 0] * x + m[2, 1] * y + m[2, 2] + m[2, 3] * w
        inverse = F(1) / z
        u = (m[0, 0] * x + m[0, 1] * y + m[0, 2] + m[0, 3] * w) * inverse
        v = (m[1, 0] * x + m[1, 1] * y + m[1, 2] + m[1, 3] * w) * inverse
        # Over so small a window, the plane's homography is as good as affine.
        zx, zy = m[2, 0] + m[2, 3] * a, m[2, 1] + m[2, 3] * b
        ux, uy = (
            (m[0, 0] + m[0, 3] * a - u * zx) * inverse,
            (m[0, 1] + m[0, 3] * b - u * zy) * inverse,
        )
        vx, vy = (
            (m[1, 0] + m[1, 3] * a - v * zx) * inverse,
            (m[1, 1] + m[1, 3] * b - v * zy) * inverse,
        )
        reach_u, reach_v = REACH * (abs(ux) + abs(uy)), REACH * (abs(vx) + abs(vy))
        inside = reach_u < u < width - 1 - reach_u and reach_v < v < height - 1 - reach_v
        if not (z > 0 and inside and ux * vy - uy * vx > 0.1):
            total += WORST
            continue
        start = (s + 1) * height * width
        product = first = second = F(0)
        for k in range(len(window)):
            dx, dy = OFFSET_X[k], OFFSET_Y[k]
            grey = _sample(images, start, width, u + ux * dx + uy * dy, v + vx * dx + vy * dy)
            product += grey * window[k]
            first += grey
            second += grey * grey
        total += min(
            WORST, F(1) - product / np.sqrt(second - first * first / F(SAMPLES) + F(SAMPLES))
        )
    return total / F(len(sources))


@kernel
def _load_window(window: NDArray, images: NDArray, width: int, x: F, y: F) -> bool:
    """The reference's samples, with zero mean and unit length; False where it is blank."""
    first = second = F(0)
    for k in range(len(window)):
        window[k] = _sample(images, 0, width, x + OFFSET_X[k], y + OFFSET_Y[k])
        first += window[k]
        second += window[k] * window[k]
    spread = second - first * first / F(SAMPLES)
    if spread < SAMPLES * MIN_DEVIATION**2:
        return False
    for k in range(len(window)):
        window[k] = (window[k] - first / F(SAMPLES)) / np.sqrt(spread)
    return True


@kernel
def sweep(
    images: NDArray,
    sources: NDArray,
    planes: NDArray,
    costs: NDArray,
    limits: NDArray,
    pixel: F,
    slope: F,
    direction: int,
    guesses: NDArray,
) -> None:
    """One pass over `planes` and `costs`, forwards or backwards, in place.

    `images` (1 + sources, H, W) are packed, the reference first. `limits` bound w. `pixel` is the
    change of w that moves a match by about a pixel, and `slope` that of a slant of 45 degrees. Each
    cell tries its neighbours' planes, then a random change for each row (pixels, slopes) of
    `guesses`, and ends with a parabola through three depths.
    """
    _, height, width = images.shape
    flat = images.ravel()
    window = np.empty(SAMPLES, F)
    margin = (REACH + STEP) // STEP
    rows, columns = costs.shape
    state = np.uint32(12345 + direction + len(guesses))
    draws = np.empty(3, F)
    for i in range(margin, rows - margin):
        row = i if direction > 0 else rows - 1 - i
        for j in range(margin, columns - margin):
            column = j if direction > 0 else columns - 1 - j
            x, y = F(column * STEP), F(row * STEP)
            if not _load_window(window, flat, width, x, y):
                continue
            w, a, b = planes[row, column, 0], planes[row, column, 1], planes[row, column, 2]
            best = _cost(window, flat, sources, x, y, w, a, b, height, width)
            for trial in range(2 + len(guesses)):
                if trial < 2:
                    other = planes[row - direction * trial, column - direction * (1 - trial)]
                    new_w = other[0] + F(direction * STEP) * other[1 + trial]
                    new_a, new_b = other[1], other[2]
                    if abs(new_w - w) + REACH * (abs(new_a - a) + abs(new_b - b)) < 0.3 * pixel:
                        continue
                else:
                    for k in range(3):
                        state = np.uint32(state * 1664525 + 1013904223)
                        draws[k] = F(state >> 8) / F(2**23) - F(1)
                    new_w = w + draws[0] * guesses[trial - 2, 0] * pixel
                    turn = guesses[trial - 2, 1] * slope
                    new_a, new_b = a + draws[1] * turn, b + draws[2] * turn
                if limits[0] < new_w < limits[1] and abs(new_a) + abs(new_b) < 6 * slope:
                    cost = _cost(window, flat, sources, x, y, new_w, new_a, new_b, height, width)
                    if cost < best:
                        best, w, a, b = cost, new_w, new_a, new_b
            step = F(0.5) * pixel
            before = _cost(window, flat, sources, x, y, w - step, a, b, height, width)
            after = _cost(window, flat, sources, x, y, w + step, a, b, height, width)
            bend = max(before + after - 2 * best, F(0.5) * abs(before - after) + F(1e-6))
            w += step * F(0.5) * (before - after) / bend
            planes[row, column, 0], planes[row, column, 1], planes[row, column, 2] = w, a, b
            costs[row, column] = min(best, before, after)
