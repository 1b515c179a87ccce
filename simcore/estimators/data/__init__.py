"""Models of observed data: from a formula and a table to a fit, its resamples, and its comparison with others."""
