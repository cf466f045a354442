"""Propose, certify, select, store."""
