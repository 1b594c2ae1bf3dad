"""A study that release 8ad9e2e froze is still the study that was preregistered."""

from hashlib import sha256

import pytest

from jobs.studies.site.pages import LiveStudy
from jobs.studies.site.web import create_app
from tests.released.test_promises import RELEASES, stored  # noqa: F401
from tests.studies import right_answers, take_part

# As `segue study show` printed them in that release.
HASHES = {
    "completion": "465270ee9d58d0bec12d8cecb3a2ff8ca0d859dc7b0579d7bd6bc6b54f1751a2",
    "rating": "b8d1e4cb091307caa5e8d9daacadd5d712358d28e996b0fd9888476e11fb54a3",
}


@pytest.fixture
def release():
    return next(folder for folder in RELEASES if folder.name == "8ad9e2e")


def test_it_keeps_its_hash_and_its_rule_and_can_be_served_and_analysed(stored, url, segue):  # noqa: F811
    assert segue("--db", url, "db", "upgrade").code == 0
    for name, expected in HASHES.items():
        _, header, text = segue("--db", url, "study", "show", name).out.split("\n", 2)
        assert header.split()[-1] == sha256(text.encode()).hexdigest() == expected
        study = LiveStudy.load(stored, name)
        client = create_app(stored, study).test_client()
        assert "completion code" in take_part(client, "/?workerId=w", right_answers(study))[-1]
        results = segue("--db", url, "study", "analyse", name, "--json").rows
        assert {bool(row["simulated"]) for row in results} == {False, True}
        assert study.design.bonus.rule == "paper"
