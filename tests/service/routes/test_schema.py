"""The OpenAPI schema is true, and /docs works from it."""

import csv
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright


def statuses(response):
    """The statuses that some row of a reply has."""
    if "csv" in response.headers["content-type"]:
        return {row["status"] for row in csv.DictReader(response.text.splitlines())}
    reply = response.json()
    if "outputs" in reply:
        return {*reply["outputs"][-1]["data"]}
    if "statuses" in reply:
        return {status for status, rows in reply["statuses"].items() if rows}
    return {*np.atleast_1d(reply["status"])}


def test_every_example_works_as_it_stands(client):
    tried = 0
    for path, operations in client.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            given = {"path": {}, "query": {}}
            for parameter in operation.get("parameters", ()):
                if "example" in parameter:
                    given[parameter["in"]][parameter["name"]] = parameter["example"]
            bodies = []
            for kind, content in operation.get("requestBody", {}).get("content", {}).items():
                values = [each["value"] for each in content.get("examples", {}).values()]
                values += [content["example"]] if "example" in content else []
                bodies += [{"json" if "json" in kind else "content": value} for value in values]
            if path == "/map":  # which takes files
                continue
            for body in bodies or [{}]:
                url = path.format(**given["path"])
                response = client.request(method, url, params=given["query"], **body)
                assert response.status_code == 200, (path, response.text)
                assert not body or statuses(response) == {"ok"}, (path, response.text)
                tried += 1
    assert tried > 20


@pytest.mark.system
def test_schemathesis_finds_no_5xx_and_no_answer_outside_the_schema(keyed_server, tmp_path):
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,"
        "response_headers_conformance,response_schema_conformance,ignored_auth,unsupported_method"
    )
    result = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run"),
            f"{keyed_server.url}/openapi.json",
            *("--header", f"Authorization: Bearer {keyed_server.key}", "--checks", checks),
            *("--max-examples", "25", "--seed", "1", "--phases", "examples,coverage,fuzzing"),
            *("--suppress-health-check", "all", "--generation-database", "none"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=280,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_docs_work_in_a_browser_with_no_other_site(keyed_server, unavailable):
    if not (chromium := shutil.which("chromium")):
        unavailable("needs chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        fetched, faults = [], []
        page.on("request", lambda request: fetched.append(request.url))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto(f"{keyed_server.url}/docs")
        page.get_by_role("button", name="Authorize", exact=True).click()
        page.locator(".modal-ux input").fill(keyed_server.key)
        page.locator(".modal-ux button.authorize").click()
        page.locator(".modal-ux button.btn-done").click()
        page.get_by_text("give a key to get examples").wait_for(state="detached")
        page.get_by_text("Snow depth, with an interval and a status").click()
        # The button is drawn before the example, and until then would send no body.
        expect(page.locator("textarea")).to_have_value(re.compile("amplitude"), timeout=60_000)
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text(
            '"status": "ok"', timeout=60_000
        )
    assert faults == []
    assert all(url.startswith((keyed_server.url, "data:", "blob:")) for url in fetched)
