"""Random regular graphs and their node labels."""
