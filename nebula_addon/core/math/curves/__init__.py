"""Bézier curves: evaluating Blender's, and fitting ones with few keys."""
