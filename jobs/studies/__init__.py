"""Ask people which model is better: the paper's two studies, and A/B tests."""
