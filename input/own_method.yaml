# A Krylov method of your own, read from a text file when the run starts.
# Its plan: keelson describe krylov file file=input/cr.krylov
app: linear
matrix:
  type: diffusion
  grid: [128, 128]
solver:
  type: file
  file: cr.krylov
  preconditioner: jacobi
  rtol: 1e-8
