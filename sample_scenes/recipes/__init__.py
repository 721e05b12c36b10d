"""One module for each sample scene, with a `build(scene)`."""
