"""“Show the code”: a standalone R script and numpy script for an experiment and its settings."""
