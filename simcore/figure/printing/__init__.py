"""Figures on paper, and the only drawing with matplotlib."""
