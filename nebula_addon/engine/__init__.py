"""Solve actors and cache their motions, for the preview, the bake, the checks and the overlay."""
