"""Routes over the ground, and the trajectories that follow them. It knows of no character."""
