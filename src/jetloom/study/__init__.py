"""The study file: its schema, its expressions, and reading it with line numbers."""
