"""Pairs of a satisfiable and an unsatisfiable formula graph: the EXP families."""
