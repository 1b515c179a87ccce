"""The main window, which makes the services and joins the features."""
