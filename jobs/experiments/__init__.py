"""A/B tests: serve models side by side, and measure what each group then does."""
