# A system from files, named relative to this deck. Its solution is x = (1, 2, 3, 4, 5).
# For your own: matrix.file=A.mtx rhs.file=b.mtx output.file=x.h5
app: linear
matrix:
  file: rod.mtx # Matrix Market (also gzipped), PETSc binary or HDF5
rhs:
  type: file
  file: rod_load.mtx
solver:
  type: gmres
  preconditioner: jacobi
  rtol: 1e-10
