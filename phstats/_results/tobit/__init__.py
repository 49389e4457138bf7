"""The result of a Tobit model: its recorded means, their marginal effects, and its residuals."""
