"""Confidence intervals from the likelihood."""
