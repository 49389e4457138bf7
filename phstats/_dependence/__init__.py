"""Joint survival as a function of cumulative hazards, whichever margins they come from."""
