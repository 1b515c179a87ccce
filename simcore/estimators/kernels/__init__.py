"""The arithmetic of each method, on a batch of samples at once."""
