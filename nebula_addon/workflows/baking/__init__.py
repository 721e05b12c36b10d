"""Bake and Clear, thinning, and the quality report."""
