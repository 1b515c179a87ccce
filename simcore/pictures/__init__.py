"""A builder for each kind of picture, and the choice of those that a model gets."""
