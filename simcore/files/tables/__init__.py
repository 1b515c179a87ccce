"""Reads a table as people save it: sources give rows, layout finds the header, and columns makes numbers."""
