"""Write the difference between checked input and the database."""
