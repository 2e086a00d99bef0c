# Diffusion in a rotating flow in the unit square: a matrix that is not symmetric.
# Try: solver.type=gmres
app: linear
matrix:
  type: convection_diffusion
  grid: [128, 128]
  coefficient: 0.05
  velocity_x: "0.5 - y"
  velocity_y: "x - 0.5"
rhs: ones
solver:
  type: bicgstab
  preconditioner: jacobi
  rtol: 1e-8
