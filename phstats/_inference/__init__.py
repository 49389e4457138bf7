"""Fit results and what follows from them: intervals, resampling, tests and tables."""
