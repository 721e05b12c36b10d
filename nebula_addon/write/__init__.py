"""From a Result to Blender: baked keys, and the proxies of the live preview."""
