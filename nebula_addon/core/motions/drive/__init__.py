"""Driving: a vehicle follows a route on its suspension, and its wheels roll and steer."""
