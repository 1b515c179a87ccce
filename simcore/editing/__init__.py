"""Help for typing a model: hints, completion, and rewriting a number or a picture in its text."""
