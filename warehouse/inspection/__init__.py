"""Read what is known of one playlist, listener, song or artist, and search for them."""
