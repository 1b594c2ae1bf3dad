"""The parts of `taste`: its training data, its shortlist, and the signals that `blend` lacks.

In the formulas, y is the song, x(s) the listener's liking of song s, and L(x, e) = ln(1 + x / e).
"""
