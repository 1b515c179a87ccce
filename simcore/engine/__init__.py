"""Random streams, cells and their blocks, and runs."""
