"""What a fit prints or tabulates: its parameters, criteria and Wald tests."""
