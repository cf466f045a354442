"""Deciding whether a coloured graph holds a colourful copy of a fixed pattern."""
