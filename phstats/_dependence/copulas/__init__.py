"""The families of copulas. Each joins survival functions, and `Rotated` turns it to the cdfs."""
