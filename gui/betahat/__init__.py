"""Betahat’s window. It holds no statistics: it sends requests to simcore and paints what comes back."""
