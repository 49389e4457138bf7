"""One check of the data, one likelihood and one solver, for any margins and dependence."""
