"""DIMACS files as labelled graphs."""
