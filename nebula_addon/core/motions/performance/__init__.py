"""Play what was animated on a level floor on any ground, as it was performed."""
