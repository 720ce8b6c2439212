import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from snowdepth.features.provenance import Provenance
from snowdepth.inference.manifest import TrainingData
from tests.fakes import publish_fake
from tests.live import live_server
from tests.visible.simulated import MARKUP, ODD_NAMES, publish_with_figures

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """`plain` (the default; 0.5 m in version 1 and 1 m in 2), `deep` (2 m), `hill` and `odd`."""
    path = tmp_path_factory.mktemp("visible") / "models"
    first = publish_fake(path, "plain", depth=0.5)
    publish_with_figures(path, "plain", notes=["Holds for one scene."])
    worse = first.scores.model_copy(update={"rmse": 0.2})  # than on its random split
    losses = {"training": [0.9, 0.2, 0.1], "validation": [0.8, 0.3, 0.2]}
    publish_with_figures(
        path, "deep", {"losses": losses}, depth=2.0, notes=["Holds for one scene."], scores=worse
    )
    publish_with_figures(
        path,
        "odd",
        centre=dict.fromkeys(ODD_NAMES, 1.0),
        beats_mean=False,
        notes=[f"note {MARKUP}"],
        recipe={"</pre>": MARKUP},
        scene=Provenance(simulated=True, sensor=MARKUP),
        data=TrainingData(name=MARKUP, sha256="1" * 64, rows=9, dropped={MARKUP: 2}, credit=MARKUP),
    )
    publish_fake(
        path,
        "hill",
        depth=3.0,
        centre={"incidence_angle": 0.8, "elevation": 3048.0},
        data=TrainingData(name="hills", sha256="2" * 64, rows=9, dropped={}),
    )
    (path / "default").write_text("plain")
    return path


@pytest.fixture(scope="session")
def server(models):
    with live_server(models) as server:
        yield server


@pytest.fixture
def proxied(page, server):
    """The page's address behind a proxy, which serves nothing outside its prefix."""

    def proxy(route):
        if "/snow/" in route.request.url:
            route.continue_(url=route.request.url.replace("/snow/", "/"))
        else:
            route.abort()

    page.route(f"{server.url}/**", proxy)
    return f"{server.url}/snow/"


# Playwright keeps an event loop running in this thread, so it must not outlive a test module.
@pytest.fixture(scope="module")
def browser(unavailable):
    if not (chromium := shutil.which("chromium")):
        unavailable("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def patience():
    """In ms, for whatever a test waits for. Playwright's 5 s is too little on a busy machine."""
    return 60_000


@pytest.fixture
def page(browser, patience):
    """A new tab. A script error, or anything that the page's policy blocks, fails the test."""
    faults = []
    expect.set_options(timeout=patience)
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(patience)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []
