"""The open lecture: its file, its list of scenes, and presenting it."""
