"""What a model is, how it is built and called, and how work on it is run as jobs. Nothing here knows a command."""
