"""Walkers, with or without jumps, through the character pipeline."""
