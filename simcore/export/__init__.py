"""What goes out of the room: figures, data, animations, slides, worksheets and homework."""
