"""Bridging the gaps that labels leave in a crack, where its direction and a photo support it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from fissura.camera import View, unit
from fissura.cloud import Cloud
from fissura.parallel import mapped
from fissura.polylines import distances_along, points_at, resampled
from fissura.survey.graph import follow, graph_of, within_links
from fissura.survey.valleys import SLACK_PX, darkest_path, is_dark
from fissura.voxels import split_by

HEADING_PX = 30  # an end's direction and darkness are taken over this length
CONE_COSINE = np.cos(np.radians(40))
TOUCH_PX = 9  # a gap this short needs no photo
OWN_LINKS = 8  # nodes this near along the crack are not across a gap
TARGETS = 4  # that are tried from an end
VERTEX_PX = 6


@dataclass(frozen=True)
class Gap:
    end: int
    target: int
    behind: NDArray  # a point on the crack, HEADING_PX back from the end
    pixel: float


def _shows(view: View, points: NDArray) -> bool:
    pixels = view.project(points)
    return bool(((pixels > 0) & (pixels < view.lens.size)).all())


def _across(grey: NDArray, view: View, ends: NDArray, behind: NDArray) -> NDArray | None:
    """The crack's course between the two `ends`, if the photo shows one."""
    if not _shows(view, points := np.vstack([ends, behind])):
        return None
    pixels = view.project(points)
    path, darkness = darkest_path(grey, pixels[0], pixels[1])
    if not is_dark(darkness, grey, pixels[2], pixels[0]).all():
        return None
    # The photo gives the course's shape; its ends stay those of the lines.
    share = np.linspace(0, 1, len(path))[:, None]
    path = ndimage.gaussian_filter1d(path, VERTEX_PX / 3, axis=0, mode="nearest")
    path += (1 - share) * (pixels[0] - path[0]) + share * (pixels[1] - path[-1])
    distances = np.linalg.norm(ends - view.centre, axis=1)
    points = view.centre + view.rays(path) * (distances[0] + share * np.diff(distances))
    return np.vstack([ends[0], points[VERTEX_PX : -VERTEX_PX // 2 : VERTEX_PX], ends[1]])


def _gaps(cloud: Cloud, members: NDArray, lines: list[NDArray], reach_px: float) -> Iterator[Gap]:
    """From each end, to the ends and lines ahead of it, the likeliest first."""
    graph, nodes = graph_of(lines)
    own = members[KDTree(cloud.points[members]).query(nodes)[1]]
    index, is_end = KDTree(nodes), np.array([len(links) == 1 for links in graph])
    for end in np.flatnonzero(is_end).tolist():
        pixel, normal = float(cloud.pixel[own[end]]), cloud.normals[own[end]]
        line = nodes[follow(graph, end, *graph[end])]
        behind = points_at(line, np.array([HEADING_PX * pixel]))[0]
        near = set(index.query_ball_point(nodes[end], reach_px * pixel))
        targets = np.array(sorted(near - within_links(graph, end, OWN_LINKS)), int)
        chords = nodes[targets] - nodes[end]
        # Within the end's own surface, so that a crack may go on round an edge.
        cosines = unit(chords - np.outer(chords @ normal, normal)) @ unit(nodes[end] - behind)
        distances = np.linalg.norm(chords, axis=1)
        ahead = (cosines > CONE_COSINE) | ((distances < TOUCH_PX * pixel) & (cosines > 0))
        costs = distances * (1 + 4 * (1 - cosines))
        # Another end is worth a detour. One that a stroke has left is off the crack, so try on.
        costs = np.where(is_end[targets], costs, 2 * costs + HEADING_PX * pixel)
        for _ in range(TARGETS):
            if ahead.any():
                target = targets[ahead][costs[ahead].argmin()]
                yield Gap(end, int(target), behind, pixel)
                ahead &= np.linalg.norm(nodes[targets] - nodes[target], axis=1) > TOUCH_PX * pixel


def bridges(
    cloud: Cloud,
    members: NDArray,
    lines: list[NDArray],
    views: list[View],
    read: Callable[[str], NDArray],
    reach_px: float,
) -> list[NDArray]:
    """Polylines between vertices of the `lines`. `read` gives a photo's greys."""
    gaps, (graph, nodes) = list(_gaps(cloud, members, lines, reach_px)), graph_of(lines)
    if not gaps:
        return []
    ends = nodes[[[gap.end, gap.target] for gap in gaps]]
    own = members[KDTree(cloud.points[members]).query(ends[:, 0])[1]]
    best = np.array(
        [
            max(good[good >= 0], key=lambda n: _shows(views[n], np.vstack([pair, gap.behind])))
            for good, pair, gap in zip(
                cloud.good_views[own - cloud.surface_count], ends, gaps, strict=True
            )
        ]
    )

    def look(group: NDArray) -> dict[int, NDArray | None]:
        view = views[best[group[0]]]
        grey = read(view.name)
        return {
            n: ends[n]
            if distances_along(ends[n])[-1] < TOUCH_PX * gaps[n].pixel
            else _across(grey, view, ends[n], gaps[n].behind)
            for n in group
        }

    courses = {n: c for each in mapped(look, split_by(best), "Bridging") for n, c in each.items()}
    supported = [(n, course) for n, course in sorted(courses.items()) if course is not None]
    # Ends that face each other go first, and an end takes one bridge.
    supported.sort(key=lambda pair: len(graph[gaps[pair[0]].target]) != 1)
    taken: set[int] = set()
    found, known = [], KDTree(resampled(lines, min(gap.pixel for gap in gaps)))
    for n, course in supported:
        apart_px = known.query(course[1:-1])[0] / gaps[n].pixel
        retraces = len(course) > 5 and np.median(apart_px) < SLACK_PX
        if not retraces and not taken & {gaps[n].end, gaps[n].target}:
            taken |= {node for node in (gaps[n].end, gaps[n].target) if len(graph[node]) == 1}
            found.append(course)
    return found
