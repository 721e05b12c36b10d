"""Whole jobs: solve, bake, preview and set-up."""
