# -div(k grad u) = f in the unit cube, with a conductivity that varies a hundredfold.
# Try: matrix.grid=[128,128,128]  solver.type=pipecg  output.file=x.h5
app: linear
matrix:
  type: diffusion
  grid: [48, 48, 48]
  coefficient: "10^(sin(2*pi*x) * sin(2*pi*y) * sin(2*pi*z))"
rhs: ones_solution # b = A * 1, so the run reports the error in x
solver:
  type: cg
  preconditioner: jacobi
  rtol: 1e-8
