"""The Gaussian and t copulas, and the probabilities of boxes under their laws."""
