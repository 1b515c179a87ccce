"""Lectures, pinned runs, and hiding the theory."""
