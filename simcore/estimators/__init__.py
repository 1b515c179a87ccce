"""Fits of a batch of samples at once, and their standard errors."""
