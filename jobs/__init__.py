"""Computation: models, their evaluation, and the jobs that run them."""

import warehouse  # noqa: F401  It keeps the released import paths of this package working too.
