"""Copulas mixed over a shared frailty: any by quadrature, and some in closed form."""
