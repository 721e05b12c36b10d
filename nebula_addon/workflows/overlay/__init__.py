"""What the overlay shows, read from the motions."""
