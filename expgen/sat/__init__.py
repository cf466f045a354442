"""Formulas, their graphs, and the solver."""
