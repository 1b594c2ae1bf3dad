"""Use the dashboard in a browser, at the size of a phone."""

import uuid
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

from sqlalchemy import make_url
from werkzeug.serving import make_server

import segue
from segue.dashboard import create_app
from tests.sql import execute

ATTACK = "<img src=x onerror=alert(1)>"
SETTINGS = {"run.evaluate": False, "blend.learn": False, "taste.learn": False}


def as_reader(database, url):
    if database.is_sqlite:
        return url
    role = f"reader_{uuid.uuid4().hex}"
    execute(
        database,
        f"CREATE ROLE {role} LOGIN",
        f"GRANT USAGE ON SCHEMA segue TO {role}",
        f"GRANT SELECT ON ALL TABLES IN SCHEMA segue TO {role}",
    )
    return make_url(url).set(username=role).render_as_string(hide_password=False)


@contextmanager
def browsing(chromium, url, start="/", **options):
    app = create_app(segue.connect(url, settings=SETTINGS))
    server = make_server("127.0.0.1", 0, app, threaded=True)
    Thread(target=server.serve_forever, daemon=True).start()
    home, events = f"http://127.0.0.1:{server.port}", []
    tab = chromium.new_page(base_url=home, viewport={"width": 380, "height": 700}, **options)
    tab.on("dialog", events.append)
    tab.on("request", lambda request: request.url.startswith(home) or events.append(request.url))
    tab.on("response", lambda response: response.ok or events.append(response.url))
    tab.on("pageerror", events.append)
    try:
        tab.goto(start)
        yield tab
        assert events == []
    finally:
        tab.close()
        server.shutdown()


def follow(tab, selector):
    with tab.expect_navigation():
        tab.locator(selector).first.click()
    assert tab.evaluate("document.documentElement.scrollWidth") == 380


def search(tab, typed):
    tab.fill("[name=q]", typed)
    follow(tab, "nav button")


def texts(tab, selector):
    """Return the words of each such element, even of one that is folded away."""
    return [" ".join(text.split()) for text in tab.locator(selector).all_text_contents()]


def downloaded(tab, within, kind):
    with tab.expect_download() as download:
        tab.locator(within).get_by_role("link", name=kind, exact=True).first.click()
    return Path(download.value.path()).read_text()
