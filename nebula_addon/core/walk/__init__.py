"""Walking: analyse a clip once, then carry it along a route with its feet planted."""
