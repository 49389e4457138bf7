"""Find each sample's highest maximum, and say what kind of point it is."""
