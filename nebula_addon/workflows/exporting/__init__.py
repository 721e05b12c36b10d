"""Export the scene as one clip, for the window and the command line alike."""
