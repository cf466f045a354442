"""A paper's table of models against benchmarks."""
