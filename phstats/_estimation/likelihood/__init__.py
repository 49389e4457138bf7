"""The log-likelihood with its score and Hessian: planned once, evaluated many times."""
