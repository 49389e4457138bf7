"""Functions of the parameters that can be given limits, with their ranges and slopes."""
