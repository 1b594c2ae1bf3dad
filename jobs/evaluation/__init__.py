"""Offline evaluation: splits, measures and their statistics. Arrays in, measurements out."""
