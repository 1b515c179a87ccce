"""Checks each kind of call as it is typed, and gives its bound form. `Names` hands each call to one of these."""
