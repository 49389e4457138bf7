"""Univariate laws as cumulative hazards on bare arrays. No validation, no fitting."""
