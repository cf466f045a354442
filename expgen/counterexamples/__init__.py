"""Searching for the smallest two graphs that some tests cannot tell apart."""
