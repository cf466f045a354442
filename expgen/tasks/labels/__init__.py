"""Labels: computing them, computing them again for `verify`, and certifying those of nodes and links."""
