"""Reports as plain data, which the window and the exporter both draw."""
