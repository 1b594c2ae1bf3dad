"""What runs store: their records, lists and metrics, and which lists readers see."""
