from pathlib import Path

import pytest

from jobs.settings.loading import load_settings
from warehouse.errors import BadInputError


def test_set_overrides_the_file_which_overrides_the_defaults():
    Path("segue.toml").write_text("[run]\ntop = 5\n[models.bayes]\nsigma = 9\nepsilon = 0.5\n")
    settings = load_settings(
        None, ["bayes.sigma=7", "bayes.exponent=count", "run.models=nmf, bayes"]
    )
    bayes = settings.registry.get_for("playlists", "bayes")
    assert (bayes.sigma, bayes.epsilon, bayes.exponent, bayes.genres) == (7, 0.5, "count", 10)
    assert (settings.run.top, settings.run.models) == (5, ["nmf", "bayes"])


@pytest.mark.parametrize(
    ("toml", "assignment", "message"),
    [
        ("[run]\ntpo = 5", None, "run.tpo: unknown key; the closest is top"),
        ("[nmf]\nfactors = 5", None, r"go under \[models.nmf\]"),
        ("[models.nfm]", None, "there is no model 'nfm'"),
        ("[models.nmf]\nrank = 5", None, "nmf.rank: unknown key; the keys here are factors"),
        ("top = ", None, "not valid TOML"),
        ("", "nmf.factor=5", "nmf.factor: unknown key"),
        ("", "nmf.factors=0", "nmf.factors: Input should be greater"),
        ("", "bayes.sigma=nan", "bayes.sigma"),
        ("", "bayes.sigma=true", "bayes.sigma: give a number"),
        ("[run]\nsample = true", None, "run.sample: give a number"),
        ("", "factors=5", "MODEL.PARAM=VALUE"),
        ("[run]\ntop = 5", "run.top.x=5", "no keys under it"),
    ],
)
def test_a_bad_setting_is_refused_by_name(toml, assignment, message):
    Path("segue.toml").write_text(toml)
    with pytest.raises(BadInputError, match=message):
        load_settings(None, [assignment] if assignment else [])


def test_a_named_file_must_exist():
    with pytest.raises(BadInputError, match="Cannot read other"):
        load_settings(Path("other.toml"))


def test_the_database_url_is_in_no_record_or_error():
    Path("segue.toml").write_text('db = "postgresql://u:s3cret@localhost/d"')
    assert "s3cret" not in f"{load_settings()!r} {load_settings().model_dump()}"
    Path("segue.toml").write_text('database = "postgresql://u:s3cret@localhost/d"')
    with pytest.raises(BadInputError, match="database: unknown key") as raised:
        load_settings()
    assert "s3cret" not in str(raised.value)
