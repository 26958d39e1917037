"""Evidence as terminal text, JSON and HTML."""
