import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.live import live_server

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", CHECKOUT / "data/README.md", *CHECKOUT.glob("docs/*.md")]


def test_the_first_curl_gives_what_the_readme_shows():
    readme = PAGES[0].read_text()
    command, shown = re.search(r"(curl .*)\n```\n\n```json\n(.*)", readme).groups()
    with live_server(CHECKOUT / "models") as server:
        printed = subprocess.check_output(command.replace("localhost:8000", server.url), shell=True)
    assert json.loads(printed) == pytest.approx(json.loads(shown), abs=1e-5)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
