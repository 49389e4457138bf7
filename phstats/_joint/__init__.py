"""Margins and a dependence model put together, on bare arrays."""
