"""Pairs of plain graphs that one test separates and weaker ones do not."""
