"""The profile likelihood of a parameter, or of any function of the parameters."""
