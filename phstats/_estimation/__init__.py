"""One likelihood and one solver, for any margins and dependence. Bare arrays go in and out."""
