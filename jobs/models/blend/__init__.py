"""The two stages that `blend` and `next_song` share: a shortlist, and a learned score."""
