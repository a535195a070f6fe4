"""The CT paper's formulas, a voxel at a time, in float64. Volumes are mirrored at their faces."""

import itertools
import math

import numpy as np
from scipy import ndimage

from fissura.ct.grey import LEVEL
from fissura.ct.sphere import frames


def gaussian(volume, sigma):
    return ndimage.gaussian_filter(volume.astype(float), sigma, radius=math.ceil(3 * sigma))


def hessian(grey, sigma):
    smooth = gaussian(np.pad(grey, 1, "symmetric"), 0) if not sigma else gaussian(grey, sigma)
    smooth = np.pad(smooth, 1, "symmetric") if sigma else smooth
    matrix = np.empty((*grey.shape, 3, 3))
    for a, b in np.ndindex(3, 3):
        if a == b:
            entry = ndimage.correlate1d(smooth, [1, -2, 1], a)
        else:
            entry = np.gradient(np.gradient(smooth, axis=a), axis=b)
        matrix[..., a, b] = entry[1:-1, 1:-1, 1:-1]
    return matrix * (sigma**2 or 1) / LEVEL


def eigen(matrices):
    values, vectors = np.linalg.eigh(matrices)
    order = np.argsort(np.abs(values), -1)
    return np.take_along_axis(values, order, -1), np.take_along_axis(
        vectors, order[..., None, :], -1
    )


def each_voxel(shape, value):
    return np.array([value(p) for p in np.ndindex(shape)]).reshape(shape)


def sheet(grey, p):
    def g(s, t):
        if s <= 0 and abs(t) >= abs(s):
            return (1 + s / abs(t)) ** p.delta
        if 0 < s <= abs(t) / p.rho:
            return (1 - p.rho * s / abs(t)) ** p.delta
        return 0

    def value(voxel):
        l1, l2, l3 = values[voxel]
        return l3 * g(l1, l3) * g(l2, l3) if l3 > 0 else 0

    values = eigen(hessian(grey, p.sigma))[0]
    return each_voxel(grey.shape, value)


def frangi(grey, p):
    """F, scaled to 8 bits."""

    def at_scale(sigma):
        def value(voxel):
            l1, l2, l3 = values[voxel]
            if l3 <= 0:
                return 0
            plate = math.exp(-((l2 / l3) ** 2) / p.alpha) * (1 - math.exp(-(r[voxel] ** 2) / eta))
            return plate * math.exp(-(l1**2 / abs(l2 * l3)) / p.beta) if l2 else plate

        values = eigen(hessian(grey, sigma))[0]
        r = np.linalg.norm(values, axis=-1)
        eta = r.max()
        return each_voxel(grey.shape, value)

    best = np.max([at_scale(s) for s in np.arange(p.sigma_min, p.sigma_max + 0.01, 0.5)], axis=0)
    return 255 * best / best.max()


def template_matching(grey, p):
    pad = 2 * p.half_length + p.b + p.c
    inverted = 255.0 - np.pad(grey, pad, "symmetric")
    cube = np.array(list(itertools.product(range(-pad, pad + 1), repeat=3)))
    templates = []
    for frame in frames(p.n):
        depth, down, around = np.abs(frame @ cube.T).round(6)
        inside = (depth < p.b + p.c / 2) & (np.maximum(down, around) < p.half_length + 0.5)
        templates.append((cube[inside] + pad, (depth[inside] < p.c / 2).astype(float)))

    def correlation(image, template):
        products = (image - image.mean()) * (template - template.mean())
        return products.mean() / (image.std() * template.std())

    return each_voxel(
        grey.shape,
        lambda voxel: max(correlation(inverted[tuple((o + voxel).T)], t) for o, t in templates),
    )


def adaptive_morphology(grey, p):
    pad = 2 * p.half_length + p.line_half_length
    padded, guesses = np.pad(grey, pad, "symmetric"), eigen(hessian(grey, p.sigma))[1][..., 2]
    side, axes = range(-p.half_length, p.half_length + 1), frames(p.n)

    def median(voxel, offsets):
        return np.median(padded[tuple((np.rint(np.round(offsets, 6)).astype(int) + voxel + pad).T)])

    def value(voxel):
        angles = np.arccos(np.minimum(np.abs(axes[:, 0] @ guesses[voxel]), 1))
        cone = axes[angles <= max(p.delta_max, angles.min())]
        plates = [median(voxel, [i * u + j * v for i in side for j in side]) for _, u, v in cone]
        normal = cone[np.argmin(plates), 0]
        line = [k * normal for k in range(-p.line_half_length, p.line_half_length + 1)]
        return median(voxel, line) - min(plates)

    return each_voxel(grey.shape, value)


def minimal_paths(grey, p):
    """The coherence h."""
    padded = np.pad(grey, p.length, "symmetric").astype(int)
    steps = [np.array(step) for step in itertools.product((-1, 0, 1), repeat=3)]
    ways = [way for way in steps if 1 <= np.abs(way).sum() <= 2 and tuple(way) > (0, 0, 0)]

    def path(voxel, way):
        at, values = np.add(voxel, p.length), []
        for _ in range(p.length):
            at = min((at + s for s in steps if s @ way > 0), key=lambda q: padded[tuple(q)])
            values.append(padded[tuple(at)])
        return values

    def value(voxel):
        paths = [[int(grey[voxel]), *path(voxel, way), *path(voxel, -way)] for way in ways]
        assert len(paths) == 9
        dark, bright = min(paths, key=sum), max(paths, key=sum)
        spread = np.std(dark) + np.std(bright)
        return math.exp(-((np.mean(dark) - np.mean(bright)) ** 2) / (2 * spread**2))

    return each_voxel(grey.shape, value)


def percolation(grey, preselected, p):
    """How often each voxel is labelled."""
    pad, epsilon = 2 * p.window, p.epsilon * LEVEL
    grey, preselected = (np.pad(each, pad, "symmetric") for each in (grey, preselected))
    counts = np.zeros(grey.shape, int)
    inner = (slice(p.window, -p.window),) * 3
    for corner in np.argwhere(preselected[inner]):
        window = tuple(slice(c, c + pad + 1) for c in corner)
        image, region = grey[window].astype(float), np.zeros((pad + 1,) * 3, bool)
        region[p.window, p.window, p.window] = True
        t = image[region][0] + epsilon
        while region.sum() == region[1:-1, 1:-1, 1:-1].sum():
            added = ndimage.binary_dilation(region, np.ones((3, 3, 3))) & (image <= t) & ~region
            if not added.any() and epsilon <= 0:
                break
            region |= added
            t = max(image[region].max(), t) + epsilon
        if (region & preselected[window]).sum() / region.sum() >= p.f:
            counts[window] += region
    return counts[(slice(pad, -pad),) * 3]


def unet(weights, grey):
    """The logits of one patch, by SciPy's correlation."""

    def level(x, name):
        for conv, norm in ((f"{name}.0", f"{name}.1"), (f"{name}.3", f"{name}.4")):
            x = np.array(
                [
                    sum(
                        ndimage.correlate(c, k, mode="constant") for c, k in zip(x, ks, strict=True)
                    )
                    for ks in weights[f"{conv}.weight"].astype(float)
                ]
            ).T
            x += weights[f"{conv}.bias"] - weights[f"{norm}.running_mean"]
            x *= weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
            x = np.maximum(x + weights[f"{norm}.bias"], 0).T
        return x

    def pooled(x):
        return x.reshape(len(x), *(m for n in x.shape[1:] for m in (n // 2, 2))).max((2, 4, 6))

    def doubled(x, name):
        spread = np.einsum("czyx,coijk->oziyjxk", x, weights[f"{name}.weight"])
        return (spread.reshape(-1, *(2 * n for n in x.shape[1:])).T + weights[f"{name}.bias"]).T

    fine = level((grey[None] - 160.0) / 64, "encoder.0")
    middle = level(pooled(fine), "encoder.1")
    x = level(pooled(middle), "encoder.2")
    for i, skip in enumerate((middle, fine)):
        x = level(np.concatenate([doubled(x, f"up.{i}"), skip]), f"decoder.{i}")
    return np.tensordot(weights["head.weight"].ravel(), x, 1) + weights["head.bias"]
