keelson_add_layer(solvers BELOW framework FOLDERS . language krylov preconditioner problem)
