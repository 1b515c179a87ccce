"""A whole model as ordered steps: binding them, and working them out for each sample and its resamples."""
