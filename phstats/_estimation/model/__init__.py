"""What to fit: laws, a dependence model, and a predictor for every parameter."""
