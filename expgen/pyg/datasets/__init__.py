"""Datasets in PyG: one class, its released names, the cache and the transforms."""
