"""Draw a study's trials from the catalogue, score them with the models, and freeze them."""
