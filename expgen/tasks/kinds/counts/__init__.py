"""Counting small patterns, at each node or in each graph."""
