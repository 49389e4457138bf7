"""Special functions, derivatives, quadrature, blocks and threads. No statistics."""
