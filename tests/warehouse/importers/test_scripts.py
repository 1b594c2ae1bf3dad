import re

from warehouse.files.resources import SQL

FOLDER = SQL / "import"


def test_the_map_has_each_script_once():
    mapped = re.findall(r"\| `(\S+\.sql)` \|", (FOLDER / "README.md").read_text(encoding="utf-8"))
    scripts = [path.relative_to(FOLDER).as_posix() for path in FOLDER.rglob("*.sql")]
    assert sorted(mapped) == sorted(scripts)
