"""Propose, certify, select and store, for any kind of dataset."""
