"""Splits of the data, on which a model is fitted on one part and measured on the other."""
