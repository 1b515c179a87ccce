"""One experiment on screen, and the set of all tabs."""
