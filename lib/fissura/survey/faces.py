"""The structure's main faces: planes, and round columns, each of which lies flat at true size."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fissura.camera import View, unit
from fissura.parallel import threads
from fissura.register import Entry
from fissura.survey.dbscan import dbscan
from fissura.survey.sketch import Sketch
from fissura.voxels import own_frame, split_by

RELIEF_SHARE = 0.015  # of the distance to the camera: what lies deeper is another face
FLAT_COSINE, ROUND_COSINE = np.cos(np.radians(25)), np.cos(np.radians(15))
ROUND_GAIN, MIN_TURN_DEG = (
    1.25,
    75,
)  # a column must fit this much more than a plane, and turn so far
TRIALS, JUDGES, MAX_ROUNDS = 48, 12_000, 60
MIN_POINTS, MAIN_SHARE = 40, 0.15  # of the largest face; a smaller one is drawn only for a defect
HOLLOW_RELIEFS = 6  # a spall or an edge this near a face belongs to it
UNDRAWN_SHARE, MAX_FACES_OF_DEFECT = 0.08, 4  # an edge between two faces belongs to neither
MAX_LEAN = np.radians(3)


@dataclass(frozen=True, eq=False)
class Face:
    """Flat coordinates run right and up, as seen from outside. A column's origin is on its axis."""

    origin: NDArray
    axes: NDArray  # rows: right, up and outward; on a column, at the middle of its unrolled face
    radius: float | None = None

    def flat(self, points: NDArray) -> NDArray:
        """(n, 3): right, up, and the height above the face."""
        local = (points - self.origin) @ self.axes.T
        if self.radius is None:
            return local
        right, up, out = local.T
        return np.c_[np.arctan2(right, out) * self.radius, up, np.hypot(right, out) - self.radius]

    def lifted(self, flat: NDArray) -> NDArray:
        if self.radius is not None:
            angle, reach = flat[..., 0] / self.radius, flat[..., 2] + self.radius
            flat = np.stack([reach * np.sin(angle), flat[..., 1], reach * np.cos(angle)], -1)
        return self.origin + flat @ self.axes

    def fits(self, points: NDArray, normals: NDArray, relief: NDArray) -> NDArray:
        local, own = (points - self.origin) @ self.axes.T, normals @ self.axes.T
        if self.radius is None:
            return (np.abs(local[:, 2]) < relief) & (own[:, 2] > FLAT_COSINE)
        reach = np.hypot(local[:, 0], local[:, 2])
        outward = local[:, 0] * own[:, 0] + local[:, 2] * own[:, 2] > ROUND_COSINE * reach
        return (np.abs(reach - self.radius) < np.minimum(relief, self.radius / 5)) & outward


def _axes(outward: NDArray, upward: NDArray) -> NDArray:
    if np.linalg.norm(right := np.cross(upward, outward)) < 1e-6:
        right = np.cross(np.eye(3)[np.abs(outward).argmin()], outward)
    return np.array([unit(right), np.cross(outward, unit(right)), outward])


def _plane(points: NDArray, normals: NDArray) -> Face:
    origin, axes = own_frame(points)
    mean = unit(normals.mean(0, float))
    # A strip of points leaves their plane open, but not their normals'.
    outward = axes[2] * np.sign(axes[2] @ mean) if abs(axes[2] @ mean) > FLAT_COSINE else mean
    return Face(origin, _axes(outward, axes[1]))


def _column(points: NDArray, normals: NDArray) -> Face | None:
    """The axis is square to all normals; a circle is then fitted across it."""
    up, _, outward = np.linalg.eigh(normals.T @ normals)[1].T
    axes, middle = _axes(outward, up), points.mean(0)
    across = (points - middle) @ axes[::2].T
    if len(points) == 2:  # where their normals meet
        ways = normals @ axes[::2].T
        reaches = np.linalg.lstsq((ways * [[1], [-1]]).T, across[0] - across[1])[0]
        centre, radius = across[0] - reaches[0] * ways[0], reaches.mean()
    else:
        fit = np.linalg.lstsq(np.c_[2 * across, np.ones(len(across))], (across**2).sum(1))[0]
        centre, radius = fit[:2], np.sqrt(max(fit[2] + fit[:2] @ fit[:2], 0))
    return Face(middle + centre @ axes[::2], axes, float(radius)) if radius > 0 else None


def _best_face(
    points: NDArray, normals: NDArray, relief: NDArray, rng: np.random.Generator
) -> Face:
    def refined(faces: list[Face | None]) -> tuple[NDArray, Face | None]:
        face = max(
            filter(None, faces), key=lambda f: f.fits(points, normals, relief).sum(), default=None
        )
        for _ in range(3):
            if face and (own := face.fits(points, normals, relief)).sum() > 3:
                face = (_column if face.radius else _plane)(points[own], normals[own])
        return face.fits(points, normals, relief) if face else np.zeros(len(points), bool), face

    seeds, pairs = rng.integers(len(points), size=TRIALS), []
    for seed in seeds:
        turned = np.flatnonzero(np.abs(normals @ normals[seed] - 0.6) < 0.2)
        if len(turned):
            gaps = np.linalg.norm(points[turned] - points[seed], axis=1)
            pairs.append([seed, turned[np.argsort(gaps)[rng.integers(len(gaps) // 20 + 1)]]])
    flat, plane = refined([Face(points[seed], _axes(normals[seed], np.zeros(3))) for seed in seeds])
    bent, column = refined([_column(points[pair], normals[pair]) for pair in pairs])
    if column and column.radius and bent.sum() > ROUND_GAIN * flat.sum():
        degrees = np.degrees(column.flat(points[bent])[:, 0] / column.radius)
        counts = np.histogram(degrees, 24, (-180, 180))[0]
        # The faces of a chamfered pier touch a circle too, but leave most directions empty.
        if 15 * (counts > counts.max() / 4).sum() >= MIN_TURN_DEG:
            return column
    assert plane
    return plane


def _upright(face: Face, points: NDArray, up: NDArray | None, views: list[View]) -> Face:
    """A wall stands as it does. Anything else lies along its longer side, as the photos show it."""
    top = -np.mean([view.rotation[1] for view in views], axis=0)
    if face.radius:
        upward = face.axes[1] * (1 if face.axes[1] @ (top if up is None else up) >= 0 else -1)
        angles = np.sort(face.flat(points)[:, 0] / face.radius)
        gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
        middle = angles[gaps.argmax()] + gaps.max() / 2 + np.pi
        return replace(
            face, axes=_axes(np.sin(middle) * face.axes[0] + np.cos(middle) * face.axes[2], upward)
        )
    if up is not None:
        top = up
        if abs(up @ face.axes[2]) > FLAT_COSINE:
            top = np.cross(face.axes[2], own_frame(points)[1][0])
    face = replace(face, axes=_axes(face.axes[2], top))
    # Photos tell the vertical to a degree or two. A rectangular face tells it better.
    hull = cv2.convexHull(face.flat(points)[:, :2].astype(np.float32))
    _, sides, degrees = cv2.minAreaRect(hull)
    turn = np.radians((degrees + 45) % 90 - 45)
    if abs(turn) < MAX_LEAN and cv2.contourArea(hull) > 0.95 * np.prod(sides):
        top = np.cos(turn) * face.axes[1] - np.sin(turn) * face.axes[0]
    return replace(face, axes=_axes(face.axes[2], top))


def _pieces(sketch: Sketch, spacing: float, relief: NDArray) -> list[tuple[Face, NDArray]]:
    """Connected faces and their points, the largest shapes first."""
    rng, left, found = np.random.default_rng(0), np.arange(len(sketch.points)), []
    for _ in range(MAX_ROUNDS):
        if len(left) < max(MIN_POINTS, len(sketch.points) // 200):
            break
        judges = left if len(left) < JUDGES else rng.choice(left, JUDGES, replace=False)
        face = _best_face(sketch.points[judges], sketch.normals[judges], relief[judges], rng)
        fits = face.fits(sketch.points[left], sketch.normals[left], relief[left])
        own, left = left[fits], left[~fits]
        reach = max(4 * spacing, 2 * float(np.median(relief)))
        groups = (own[group] for group in split_by(dbscan(sketch.points[own], reach, 1)))
        found += [(face, group) for group in groups if len(group) >= MIN_POINTS]
    return found


class Faces:
    """Each defect lies on them, if need be on a plane of its own."""

    def __init__(
        self,
        sketch: Sketch,
        spacing: float,
        entries: list[Entry],
        views: list[View],
        up: NDArray | None,
    ) -> None:
        distance = np.linalg.norm(
            sketch.points - np.array([v.centre for v in views])[sketch.best_view], axis=1
        )
        relief = np.maximum(RELIEF_SHARE * distance, spacing / 2)
        pieces = sorted(_pieces(sketch, spacing, relief), key=lambda piece: -len(piece[1]))
        self._index, self._owner = KDTree(sketch.points), np.full(len(sketch.points), -1)
        self.faces: list[Face] = []

        def add(face: Face, own: NDArray) -> None:
            self._owner[own] = len(self.faces)
            cameras = [views[number] for number in np.unique(sketch.best_view[own])]
            self.faces.append(_upright(face, sketch.points[own], up, cameras))

        main = [piece for piece in pieces if len(piece[1]) >= MAIN_SHARE * len(pieces[0][1])]
        for piece in main:
            add(*piece)
        self._take_in_hollows(sketch, relief)
        for entry in entries:
            vertices = np.concatenate(entry.polylines)
            for _ in range(MAX_FACES_OF_DEFECT):
                lost = self.owners(vertices) < 0
                if lost.mean() <= UNDRAWN_SHARE:
                    break
                near = self._index.query(vertices[lost])[1]
                free = (piece for piece in pieces if self._owner[piece[1]].max() < 0)
                best = max(free, key=lambda piece: np.isin(near, piece[1]).sum(), default=None)
                if best and np.isin(near, best[1]).mean() > 1 / 3:
                    add(*best)
                    continue
                middle = vertices[lost].mean(0)
                reach = np.linalg.norm(vertices[lost] - middle, axis=1).max() + 6 * spacing
                ball = np.array(self._index.query_ball_point(middle, 1.3 * reach), int)
                face = _plane(vertices[lost], np.concatenate(entry.normals)[lost])
                ball = ball[(self._owner[ball] < 0) & (sketch.normals[ball] @ face.axes[2] > 0)]
                add(face, np.union1d(ball, near))

    def _take_in_hollows(self, sketch: Sketch, relief: NDArray) -> None:
        """A point joins a face if it lies in a hollow of it, and not on a return."""
        taken = np.flatnonzero(self._owner >= 0)
        for number, face in enumerate(self.faces):
            flat, own = face.flat(sketch.points), taken[self._owner[taken] == number]
            outward = unit(face.lifted(flat + np.array([0, 0, 1.0])) - sketch.points)
            near = (flat[:, 2] > -HOLLOW_RELIEFS * relief) & (flat[:, 2] < 2 * relief)
            near &= (sketch.normals * outward).sum(1) > 0.3
            near &= (
                (flat >= flat[own].min(0) - relief[:, None])
                & (flat <= flat[own].max(0) + relief[:, None])
            )[:, :2].all(1)
            self._owner[near & (self._owner < 0)] = number

    def owners(self, points: NDArray, reach: float = np.inf) -> NDArray:
        """The number of the face that each point lies on, or -1."""
        near = self._index.query(points, distance_upper_bound=reach, workers=threads())[1]
        return np.where(near < self._index.n, self._owner.take(near, mode="clip"), -1)
