"""The experiment whose model is typed."""
