"""The Lab: a model’s text beside its picture."""
