"""Text for people: tables, LaTeX, Markdown and the terminal."""
