"""The saved model: one JSON file, with no data and no code. The manual describes its format."""
