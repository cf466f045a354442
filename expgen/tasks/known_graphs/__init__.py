"""Lists of small graphs and of base graphs, in which searches look for pairs."""
