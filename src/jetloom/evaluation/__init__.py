"""Metrics with uncertainties; no plotting."""
