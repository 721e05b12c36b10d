"""Carry a gait along a route, with its feet planted."""
