"""Output files, scratch folders, and Segue's own SQL files."""
