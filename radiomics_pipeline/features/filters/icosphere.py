"""Points spread evenly over a sphere, by splitting an icosahedron's faces.

Their order and their last bits are trimesh's, which PyRadiomics uses: sums in float32 depend on the order, and the
last bit decides whether a point on the scan's edge is within it.
"""

from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

# The half sides of a golden rectangle whose corners lie on the unit sphere.
_SHORT, _LONG = 0.5257311121191336, 0.85065080835204


@lru_cache(maxsize=16)
def icosphere(subdivisions: int, radius: float) -> NDArray:
    """[10 x 4^subdivisions + 2 points, 3]."""
    points = np.array(
        [(short, long, 0.0) for long in (_LONG, -_LONG) for short in (-_SHORT, _SHORT)]
        + [(0.0, short, long) for long in (_LONG, -_LONG) for short in (-_SHORT, _SHORT)]
        + [(long, 0.0, short) for long in (_LONG, -_LONG) for short in (-_SHORT, _SHORT)]
    )
    adjacent = points @ points.T > 0
    faces = np.array([face for face in combinations(range(len(points)), 3) if adjacent[np.ix_(face, face)].all()])
    for _ in range(subdivisions):
        points, faces = _split(points, faces)
        points = _onto_sphere(points, radius)
    return points if subdivisions else _onto_sphere(points, radius)


def _split(points: NDArray, faces: NDArray) -> tuple[NDArray, NDArray]:
    """Each triangle into four, at the middles of its edges."""
    sides = np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))[:, ::-1]
    edges, edge_of_side = np.unique(sides, axis=0, return_inverse=True)
    (a, b, c), (ab, bc, ca) = faces.T, edge_of_side.reshape(-1, 3).T + len(points)
    quarters = np.hstack([(a, ab, ca), (ab, b, bc), (ca, bc, c), (ab, bc, ca)]).T
    return np.vstack([points, points[edges].mean(axis=1)]), quarters


def _onto_sphere(points: NDArray, radius: float) -> NDArray:
    lengths = np.sqrt(np.dot(points**2, [1, 1, 1]))[:, None]
    return points + points / lengths * (radius - lengths)
