"""Handing a dataset out as a benchmark, and scoring the entries."""
