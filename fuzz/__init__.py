"""Coverage-guided fuzzing of our parsers and readers: `python -m fuzz --help`."""
