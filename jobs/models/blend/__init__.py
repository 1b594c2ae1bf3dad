"""`blend` and `next_song`: a shortlist from several signals, and a learned score. See `model`."""
