"""Kinds of dataset."""
