"""The pictures and words that experiments share."""
