"""Fitting a model to a dataset, and scoring it."""
