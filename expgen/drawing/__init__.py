"""Pictures of graphs and pairs."""
