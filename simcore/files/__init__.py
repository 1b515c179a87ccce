"""The formats that users save and open again: lectures, models and sweeps."""
