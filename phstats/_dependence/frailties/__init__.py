"""Laws of a positive factor Z that all components of a row share in their hazards."""
