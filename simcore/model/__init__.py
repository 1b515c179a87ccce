"""A model as data: its language, its evaluation and its printed forms."""
