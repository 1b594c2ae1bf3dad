"""What jobs compute on: arrays in memory, and the code that reads them from the database."""
