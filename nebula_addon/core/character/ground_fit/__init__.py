"""Fit any pose that was made on a level floor to the ground."""
