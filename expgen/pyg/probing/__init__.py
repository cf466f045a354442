"""What a model tells apart without training."""
