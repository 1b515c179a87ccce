"""Work off the GUI thread: the worker and its players, and jobs with their progress."""
