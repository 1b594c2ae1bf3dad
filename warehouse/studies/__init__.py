"""Store user studies, and the progress of their participants."""
