"""Building, calling and relabelling for a user's model. Nothing here knows a command."""
