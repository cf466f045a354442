"""The stored format: a JSON manifest, and shards of plain arrays."""
