"""What a song is: its names, its artists, its versions and its genres."""
