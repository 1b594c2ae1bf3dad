"""The stages of the nightly run, and the gate that decides whether it is published."""
