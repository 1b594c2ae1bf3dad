"""Check that a model of your own keeps the contract that Segue's own models keep.

    def test_my_model():
        segue.testing.check_model(MyModel(power=0.5))

It needs no database and no test framework.
"""

from jobs.models.contract import broken_rules
from jobs.settings import Settings
from jobs.settings.objects import with_models
from segue.api.base import OneModel
from warehouse.errors import BrokenModelError

__all__ = ["check_model"]


def check_model(model: "OneModel") -> None:
    """Fit the model on a synthetic catalogue of 200 playlists and 150 songs, and check it.

    Args:
        model: A model of playlists, listeners or ratings: an instance, a class or a name.

    Raises:
        BrokenModelError: It breaks the contract. The message has a line for each broken rule.
    """
    settings, [name] = with_models(Settings(), [model])
    settings.registry.check_name(name)
    if broken := broken_rules(settings.registry.get(name)):
        lines = "".join(f"\n- {rule}" for rule in broken)
        raise BrokenModelError(f"{name} breaks these rules for models:{lines}")
