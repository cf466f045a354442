"""The protocol of the motif tasks, with its heads, its losses and its verdict."""
