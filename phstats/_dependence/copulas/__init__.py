"""How components depend on each other given their frailty."""
