"""Rows that share a frailty or a copula: their checks, and what their history predicts."""
