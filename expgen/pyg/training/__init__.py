"""Training, scoring and tables."""
