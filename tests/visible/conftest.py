import shutil

import pytest
from playwright.sync_api import sync_playwright

from snowdepth.features.provenance import Provenance
from snowdepth.inference.manifest import TrainingData
from tests.fakes import publish_fake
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
    """`plain` (the default; 0.5 m in version 1 and 1 m in 2), `deep` (2 m), and `odd`."""
    path = tmp_path_factory.mktemp("visible") / "models"
    publish_fake(path, "plain", depth=0.5)
    publish_with_figures(path, "plain", notes=["Holds for one scene."])
    losses = {"training": [0.9, 0.2, 0.1], "validation": [0.8, 0.3, 0.2]}
    publish_with_figures(
        path, "deep", {"losses": losses}, depth=2.0, notes=["Holds for one scene."]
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
    (path / "default").write_text("plain")
    return path


# Playwright keeps an event loop running in this thread, so it must not outlive a test module.
@pytest.fixture(scope="module")
def browser(unavailable):
    if not (chromium := shutil.which("chromium")):
        unavailable("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser):
    """A new tab. A script error, or anything that the page's policy blocks, fails the test."""
    faults = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []
