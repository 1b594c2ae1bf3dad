"""The models that predict ratings."""
