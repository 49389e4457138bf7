"""Formulas: formulaic supplies the algebra of terms, splines and contrasts. No text is ever run."""
