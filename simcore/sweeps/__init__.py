"""One experiment over a grid of one or two settings."""
