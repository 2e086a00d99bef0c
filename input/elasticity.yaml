# Linear elasticity in a cube with a stiff core: three unknowns a node, stored as dense blocks.
app: linear
matrix:
  type: elasticity
  grid: [16, 16, 16]
  modulus: "1 + 9 * (max(abs(x - 0.5), abs(y - 0.5), abs(z - 0.5)) < 0.25)"
  poisson_ratio: 0.3
rhs: {type: random, seed: 1}
solver:
  type: cg
  preconditioner: jacobi
  rtol: 1e-8
