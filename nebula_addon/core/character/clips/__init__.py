"""Clips as plain arrays, with their contacts, and the cycles that are cut from them."""
