"""Compare fits, by information criteria and by likelihood ratios."""
