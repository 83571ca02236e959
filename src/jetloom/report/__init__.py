"""Plots and the page; no computing."""
