"""Draw a study's trials from the catalogue, put them to the models, and freeze them."""
