"""Draw many samples, refit them, and say what the refits show."""
