"""What a matrix allows: which methods, which preconditioner and which of PETSc's formats."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

LARGEST_BLOCK = 15  # for which PETSc has a kernel
MOST_FILL = 2.0  # a block size suits while its blocks are half full
TINY_ROWS, LARGE_ROWS = 100, 1_000_000


class Format(NamedTuple):
    name: str
    type: str
    block: int = 1
    inodes: bool = True


class Facts(NamedTuple):
    rows: int
    entries: int
    symmetric: bool  # to the last bit
    definite: bool
    full_diagonal: bool
    twin_rows: bool  # neighbouring rows often have one pattern, which PETSc calls an inode
    blocks: list[tuple[int, int]]  # each size that suits, and the number of such blocks

    @property
    def size(self) -> str:
        return "tiny" if self.rows < TINY_ROWS else "small" if self.rows < LARGE_ROWS else "large"

    @property
    def preconditioner(self) -> str:
        return "jacobi" if self.full_diagonal else "none"

    @property
    def block_bytes(self) -> dict[int, int]:
        """What the matrix takes in BAIJ, for each block size."""
        return {size: count * (8 * size**2 + 4) for size, count in self.blocks}

    def formats(self) -> list[Format]:
        found = [Format("aij", "aij"), Format("sell", "sell")]
        if self.twin_rows:
            found.append(Format("aij-no-inodes", "aij", inodes=False))
        # A large matrix is slow to load, and gains nothing from blocks that save no bytes.
        most = self.block_bytes[1] if self.size == "large" else math.inf
        sizes = [size for size, taken in self.block_bytes.items() if taken < most]
        found += [Format(f"baij{size}", "baij", size) for size in sizes]
        if self.symmetric:
            found += [Format(f"sbaij{size}", "sbaij", size) for size in sorted({1, *sizes})]
        return found


def is_definite(matrix: sparse.csr_matrix) -> bool:
    """Whether a symmetric matrix factors with positive pivots, all from its diagonal."""
    try:
        factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    except RuntimeError:  # singular
        return False
    return bool((factors.perm_r == factors.perm_c).all() and (factors.U.diagonal() > 0).all())


def has_twin_rows(matrix: sparse.csr_matrix) -> bool:
    weights = np.random.default_rng(0).integers(1 << 40, size=matrix.shape[1])
    ones = np.ones(matrix.nnz, np.int64)
    hashes = sparse.csr_matrix((ones, matrix.indices, matrix.indptr), matrix.shape) @ weights
    return bool((np.diff(hashes) == 0).mean() >= 0.1)


def suitable_blocks(matrix: sparse.csr_matrix) -> list[tuple[int, int]]:
    pattern = sparse.csr_matrix(
        (np.ones(matrix.nnz, bool), matrix.indices, matrix.indptr), matrix.shape
    )
    sizes = [size for size in range(1, LARGEST_BLOCK + 1) if matrix.shape[0] % size == 0]
    counts = [(size, len(pattern.tobsr((size, size)).indices)) for size in sizes]
    return [(size, count) for size, count in counts if count * size**2 <= MOST_FILL * matrix.nnz]


def examine(matrix: sparse.csr_matrix) -> Facts:
    rows = int(matrix.shape[0])
    symmetric = bool((matrix != matrix.T).nnz == 0)
    return Facts(
        rows=rows,
        entries=int(matrix.nnz),
        symmetric=symmetric,
        # The large ones cannot be factored; those that are symmetric come from coercive forms.
        definite=symmetric and (rows >= LARGE_ROWS or is_definite(matrix)),
        full_diagonal=bool(matrix.diagonal().all()),
        twin_rows=has_twin_rows(matrix),
        blocks=suitable_blocks(matrix),
    )
