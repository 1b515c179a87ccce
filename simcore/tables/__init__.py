"""Reads a table as people save it.

A source gives rows, `layout` finds the table among them, `rows` sorts out what is not data, `values` reads one
column's numbers and `words` any other column, `totals` finds the rows that sum others up, and `columns` takes those
steps in turn. A `stored` source has typed columns, and needs none of that.
"""
