"""Graphs, their conversion from other libraries, isomorphism, planarity and cheap statistics."""
