"""The audit, which finds what a dataset can and cannot show about a model."""
