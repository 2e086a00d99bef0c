"""Writes the HDF5 samples that tests/unit/parallel/hdf5_files.c reads, as h5py's users would."""

from pathlib import Path

import h5py
import numpy as np
from scipy import sparse

HERE = Path(__file__).parent
A = np.array([[1, 0, -2.5], [0, 0, 0], [4, 3, 0]])
CSR, CSC = sparse.csr_matrix(A), sparse.csc_matrix(A)
VECTOR = np.array([7, -8, 0.5])


def put(group: h5py.Group, matrix: sparse.spmatrix, attributes: dict, **changes: object) -> None:
    arrays = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr} | changes
    for name, array in arrays.items():
        group[name] = array
    group.attrs.update(attributes)


def put_matlab(group: h5py.Group, dense: np.ndarray, **attributes: object) -> None:
    matrix = sparse.csc_matrix(dense)
    group["data"] = matrix.data
    group["ir"], group["jc"] = matrix.indices.astype("u8"), matrix.indptr.astype("u8")
    group.attrs.update(MATLAB_sparse=np.uint64(len(dense)), **attributes)


with h5py.File(HERE / "system.h5", "w", libver="v108") as file:
    group = file.create_group("A")
    for name in "data", "indices", "indptr":
        group.create_dataset(name, data=getattr(CSR, name), compression="gzip", chunks=(3,))
    group["shape"], group.attrs["format"] = CSR.shape, "csr"
    file["b"] = VECTOR

with h5py.File(HERE / "layouts.h5", "w", libver="v108", userblock_size=512) as file:
    new, shape = file.create_group, {"shape": A.shape}
    put(new("anndata"), CSC, shape | {"encoding-type": "csc_matrix"})
    put(
        new("h5sparse"),
        CSR,
        {"h5sparse_shape": A.shape, "h5sparse_format": "csr"},
        data=CSR.data.astype(">f4"),
        indices=CSR.indices.astype("u1"),
    )
    put(new("npz"), CSC, {}, shape=A.shape, format=np.bytes_("csc"))
    put(
        new("unsorted"),
        CSR,
        shape | {"format": "csr"},
        data=[-2.5, 1, 1, 4, 2],
        indices=[2, 0, 1, 0, 1],
        indptr=[0, 2, 2, 5],
    )
    put_matlab(new("matlab"), A, format="csc")
    put_matlab(new("petsc"), A.T, format="csr")
    put_matlab(new("symmetric"), A + A.T)
    put_matlab(new("ambiguous"), A)
    put(new("unlabelled"), CSC, shape)
    put(new("complex"), CSR, shape, data=CSR.data * 1j)
    put(new("rectangular"), CSR, {"shape": (3, 4)})
    put(new("shapeless"), CSR, {})
    put(new("blocked"), CSR, shape | {"format": "bsr"})
    put(new("short"), CSR, shape, indptr=[0, 2, 4])
    put(new("from_one"), CSR, shape, indptr=CSR.indptr + 1)
    put(new("descending"), CSR, shape, indptr=[0, 3, 2, 4])
    put(new("outside"), CSC, shape | {"format": "csc"}, indices=[0, 2, 3, 0])
    put(new("nan"), CSR, shape | {"format": "csr"}, data=[1, 2, np.nan, 4])
    file["row"], file["column"] = VECTOR[None, :].astype("f4"), VECTOR[:, None]

with h5py.File(HERE / "future.h5", "w") as file:
    file["solution"] = VECTOR
    file.attrs["keelson_format_version"] = 2
