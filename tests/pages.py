"""Read the report page."""

from lxml import html

import segue


def page_of(database, **options):
    url = database.url.render_as_string(hide_password=False)
    return html.parse(segue.connect(url).write_report("report.html", **options)).getroot()


def words(element):
    return " ".join(element.text_content().split())


def cells(element):
    """Return the text of each cell in the body of the element's first table."""
    return [[*map(words, row)] for row in element.find(".//table").iterfind("tbody/tr")]
