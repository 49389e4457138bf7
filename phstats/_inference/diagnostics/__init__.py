"""What the recorded data say of a fit: residuals, and estimates that need no model."""
