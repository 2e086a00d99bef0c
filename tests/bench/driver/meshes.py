"""Finite-element matrices on unstructured meshes.

Each mesh is the Delaunay triangulation of seeded random points in the unit square or cube. The
elements are linear, and the nodes of a thin layer along the boundary are held fixed.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.spatial import Delaunay

Reals = NDArray[np.float64]
Indices = NDArray[np.int64]

# The blocks that couple two nodes of each element, from their shape functions' gradients.
Form = Callable[[Reals, Reals], Reals]


def diffusion(left: Reals, right: Reals) -> Reals:
    products: Reals = np.einsum("ei,ei->e", left, right)
    return products[:, None, None]


def elasticity(left: Reals, right: Reals) -> Reals:
    """Isotropic, with a shear modulus of 1 and a Poisson's ratio of 0.3."""
    lame = 1.5
    outer = left[:, :, None] * right[:, None, :]
    return lame * outer + outer.transpose(0, 2, 1) + diffusion(left, right) * np.eye(left.shape[1])


class Problem(NamedTuple):
    dimension: int
    points: int
    form: Form
    rcm: bool  # else the nodes stay in the order in which they were drawn


PROBLEMS = {
    "triangles_rcm": Problem(2, 1_500_000, diffusion, rcm=True),
    "tetrahedra": Problem(3, 1_200_000, diffusion, rcm=False),
    "tetrahedra_rcm": Problem(3, 1_200_000, diffusion, rcm=True),
    "tetrahedra_elasticity_rcm": Problem(3, 380_000, elasticity, rcm=True),
}


def weighted_gradients(points: Reals, cells: Indices) -> Reals:
    """Each corner's gradient, times the root of its element's size and varying coefficient."""
    corners = points[cells]
    edges = corners[:, 1:] - corners[:, :1]
    others = np.linalg.inv(edges).transpose(0, 2, 1)
    gradients: Reals = np.concatenate([-others.sum(axis=1, keepdims=True), others], axis=1)
    coefficient = np.exp(np.sin(7 * corners.mean(axis=1)).sum(axis=1))
    gradients *= np.sqrt(coefficient * np.abs(np.linalg.det(edges)))[:, None, None]
    return gradients


def assemble(points: Reals, cells: Indices, form: Form) -> sparse.csr_matrix:
    """Sums one triangle and mirrors it, so that the result is symmetric to the last bit."""
    gradients = weighted_gradients(points, cells)
    halves = []
    for a, b in combinations_with_replacement(range(cells.shape[1]), 2):
        blocks = form(gradients[:, a], gradients[:, b]) * (0.5 if a == b else 1)
        size = blocks.shape[1]
        rows, columns = np.broadcast_arrays(
            size * cells[:, a, None, None] + np.arange(size)[:, None],
            size * cells[:, b, None, None] + np.arange(size),
        )
        entries = (blocks.ravel(), (rows.ravel(), columns.ravel()))
        halves.append(sparse.csr_matrix(entries, shape=(size * len(points),) * 2))
    half = sum(halves[1:], halves[0])
    return half + half.T


def restrict(matrix: sparse.csr_matrix, nodes: Indices, size: int) -> sparse.csr_matrix:
    """The rows and columns of these nodes, in this order; each has `size` unknowns."""
    unknowns = (size * nodes[:, None] + np.arange(size)).ravel()
    return matrix[unknowns][:, unknowns]


@lru_cache(maxsize=1)
def discretise(dimension: int, count: int, form: Form) -> tuple[sparse.csr_matrix, int]:
    """The matrix of the free nodes, and the unknowns a node."""
    points = np.random.default_rng(count).random((count, dimension))
    cells = np.sort(Delaunay(points).simplices).astype(np.int64)
    matrix = assemble(points, cells, form)
    size = matrix.shape[0] // count
    spacing = count ** (-1 / dimension)
    free = np.flatnonzero(np.abs(points - 0.5).max(axis=1) < 0.5 - spacing)
    return restrict(matrix, free, size), size


def build(problem: Problem) -> sparse.csr_matrix:
    matrix, size = discretise(problem.dimension, problem.points, problem.form)
    if not problem.rcm:
        return matrix
    order = reverse_cuthill_mckee(matrix[::size, ::size], symmetric_mode=True)
    return restrict(matrix, order, size)
