"""An experiment, its settings and the statistics of its replications."""
