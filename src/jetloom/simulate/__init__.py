"""Pythia, and the toy detector."""
