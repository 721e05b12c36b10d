"""Gravity, and the ground that it pulls toward."""
