"""The kinds of dataset, each a declaration for the mechanism. registry.py lists them."""
