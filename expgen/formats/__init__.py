"""Other people's file formats. Each is a bytes codec in its own file; `reading` chooses among them."""

from expgen.formats.reading import read_formula, read_graphs

__all__ = ["read_formula", "read_graphs"]
