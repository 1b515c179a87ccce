"""Sweeps of one or two settings."""
