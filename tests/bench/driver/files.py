"""Matrix files, through SciPy and so independently of Keelson's readers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from scipy import io, sparse

PETSC_MATRIX = 1211216


@contextmanager
def whole_or_absent(path: Path) -> Iterator[Path]:
    """A name to write under, so that an interrupted run leaves no file that looks finished."""
    partial = path.with_name(path.name + ".partial")
    yield partial
    partial.rename(path)


def is_real_and_square(path: Path) -> bool:
    if path.suffix == ".petsc":
        return "complex" not in path.name  # its header does not tell
    rows, columns, _, _, field, _ = io.mminfo(str(path))
    return bool(rows == columns and field != "complex")


def read(path: Path) -> sparse.csr_matrix:
    if path.suffix != ".petsc":
        return sparse.csr_matrix(io.mmread(str(path)), dtype=np.float64)
    index = ">i4" if np.fromfile(path, ">i4", 1)[0] == PETSC_MATRIX else ">i8"
    with path.open("rb") as file:
        _, rows, width, entries = np.fromfile(file, index, 4)
        starts = np.concatenate([[0], np.fromfile(file, index, rows).cumsum()])
        columns = np.fromfile(file, index, entries).astype(np.int32)
        values = np.fromfile(file, ">f8", entries).astype(np.float64)
    return sparse.csr_matrix((values, columns, starts), shape=(rows, width))


def write_petsc(matrix: sparse.csr_matrix, path: Path) -> None:
    matrix.sort_indices()
    header = np.array([PETSC_MATRIX, *matrix.shape, matrix.nnz])
    with path.open("wb") as file:
        for integers in (header, np.diff(matrix.indptr), matrix.indices):
            integers.astype(">i4").tofile(file)
        matrix.data.astype(">f8").tofile(file)


def write_market(matrix: sparse.coo_matrix, symmetry: str, digits: int, path: Path) -> None:
    """Keeps the order of the entries."""
    fields = (matrix.row + 1, matrix.col + 1, matrix.data)
    entries = zip(*(field.tolist() for field in fields), strict=True)
    with path.open("w") as file:
        file.write(f"%%MatrixMarket matrix coordinate real {symmetry}\n")
        file.write(f"{matrix.shape[0]} {matrix.shape[1]} {matrix.nnz}\n")
        file.writelines(f"{row} {column} {value:.{digits}g}\n" for row, column, value in entries)
