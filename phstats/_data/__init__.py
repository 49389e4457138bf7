"""Read arrays, frames and formulas once, into checked arrays with labels."""
