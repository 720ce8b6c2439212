import csv
import io
import json
import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.live import live_server
from tests.visible.simulated import MARKUP, ODD_NAMES

KEY = "a-key-for-the-page-tests"
PHONE = {"width": 360, "height": 740}
# As a spreadsheet saves it: ok at 1 m, ok at 1.1 m, outside, missing and invalid.
TABLE = (
    "\ufeffid;amp;coherence;phase;inc_ang\r\n007;0,2;0,85;-8,8;0,8\r\nb;0,3;0,85;-8,8;0,8\r\n"
    "c;0,2;0,85;-6,8;0,8\r\nd;;0,85;-8,8;0,8\r\ne;0,2;7;-8,8;0,8\r\n"
)
LOADED_FIGURES = "[...document.images].filter((image) => image.naturalWidth).length"


@pytest.fixture(scope="module")
def server(models):
    with live_server(models) as server:
        yield server


@pytest.fixture(scope="module")
def guarded(models):
    with live_server(models, env={"SNOWDEPTH_API_KEYS": KEY}) as server:
        yield server


def visit(page, url, model="plain"):
    page.goto(url)
    expect(page.locator("#card h2")).to_have_text(model)


def estimate(page, **values):
    for name, value in values.items():
        page.get_by_role("textbox", name=name).fill(value)
    page.get_by_role("button", name="Estimate depth").click()
    return page.locator("#answer")


def run_curl(page, **variables):
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copied")).to_have_text("Copied")
    command = page.evaluate("navigator.clipboard.readText()")
    environment = {**os.environ, "no_proxy": "127.0.0.1", **variables}
    return json.loads(subprocess.check_output(["sh", "-c", command], env=environment))


def status_counts(page):
    return page.locator("#outcome td")


def test_card_report_and_form_come_from_this_server_alone(page, server):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url.removeprefix("blob:")))
    visit(page, server.url)
    expect(page.locator("#card dd")).to_have_text(["0.150 m", "0.500 m", "0.80", "90.0%"])
    expect(page.locator("#card")).to_contain_text("Holds for one scene.")
    expect(page.locator("#scores tbody tr")).to_have_count(3)
    phase = page.get_by_label("unwrapped_phase (rad)")
    expect(phase).to_have_accessible_description("trained on -8.9000 to -8.7000")
    expect(page.locator("figure img")).to_have_count(6)
    page.wait_for_function(f"() => {LOADED_FIGURES} === 6")
    assert all(url.startswith(server.url) for url in fetched)

    expect(estimate(page, amplitude="0.3")).to_have_text("1.10 m 90% interval 0.85 to 1.35 m")
    assert run_curl(page)["snow_depth"] == 1.1
    page.select_option("#version", "1")
    expect(page.locator("#card")).to_contain_text("version 1")
    expect(estimate(page)).to_contain_text("0.60 m")
    page.reload()
    expect(page.locator("#card")).to_contain_text("version 1")


def test_says_why_a_depth_is_withheld(page, server):
    visit(page, server.url)
    answer = estimate(page, phase="-6,8")
    expect(answer).to_contain_text("Withheld")
    expect(answer).not_to_contain_text("within its training range")
    estimate(page, phase="\N{MINUS SIGN}6.8")
    expect(answer).to_contain_text("Withheld")
    expect(answer).to_contain_text("unwrapped_phase only from -8.9000 to -8.7000")
    page.check("#row-extrapolate")
    expect(answer).to_be_empty()
    expect(estimate(page)).to_contain_text("7.00 m")
    expect(answer).to_contain_text("Extrapolated")
    expect(estimate(page, incidence="45")).to_contain_text("It looks like degrees")
    expect(page.locator("[aria-invalid=true]")).to_have_value("45")
    expect(estimate(page, incidence="")).to_contain_text("incidence_angle is missing")
    expect(estimate(page, incidence="0x1")).to_contain_text("incidence_angle")
    expect(page.locator("#answer .depth")).to_have_count(0)


def test_a_dropped_csv_is_summarised_and_downloaded(page, server):
    visit(page, server.url)
    carried = page.evaluate_handle(
        """(text) => {
            const carried = new DataTransfer();
            carried.items.add(new File([text], "pits.csv"));
            return carried;
        }""",
        TABLE,
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": carried})
    expect(status_counts(page)).to_have_text(["2", "1", "1", "1"])
    expect(page.locator(".histogram title")).to_have_text(["1 to 1.01 m: 1", "1.1 to 1.11 m: 1"])
    page.check("#table-extrapolate")
    expect(page.locator("#outcome h3")).to_have_text("pits.csv: a depth for 3 of 5 rows")
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename == "pits-plain.csv"
    direct = server.client.post("/predict?extrapolate=true", content=TABLE.encode())
    assert download.value.path().read_bytes() == direct.content
    assert b"007" in direct.content

    page.select_option("#model", "odd")
    expect(page.locator("#outcome .warning")).to_contain_text("pits.csv: odd")
    expect(page.locator("#download")).to_be_disabled()


def test_odd_names_stay_text_and_fit_a_phone(page, server):
    page.set_viewport_size(PHONE)
    visit(page, f"{server.url}/?model=odd", "odd")
    expect(page.locator("#fields label")).to_have_text(list(ODD_NAMES))
    expect(page.locator("#card .warning")).to_contain_text(["does not beat", "simulated data"])
    expect(page.locator("#report")).to_contain_text(f"Data: {MARKUP}")
    expect(estimate(page)).to_contain_text("1.00 m")
    assert run_curl(page)["snow_depth"] == 1

    table = io.StringIO()
    csv.writer(table).writerows([ODD_NAMES, [1] * len(ODD_NAMES)])
    file = {"name": f"{MARKUP}.csv", "mimeType": "text/csv", "buffer": table.getvalue().encode()}
    page.set_input_files("#file", file)
    expect(page.locator("#outcome h3")).to_have_text(f"{MARKUP}.csv: a depth for 1 of 1 rows")
    expect(page.locator("img:not(figure img)")).to_have_count(0)
    page.wait_for_function(f"() => {LOADED_FIGURES} === 6")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_by_keyboard_alone_with_a_key(page, guarded):
    keys = page.keyboard

    def tab_to(selector):
        for _ in range(20):
            keys.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    page.goto(guarded.url)
    expect(page.locator("#key")).to_be_focused()
    keys.press("Escape")
    expect(page.locator("#trouble")).to_contain_text("needs an API key")
    tab_to("#trouble button")
    keys.press("Enter")
    expect(page.locator("#key")).to_be_focused()
    keys.type("wrong\n")
    expect(page.locator("#key-refused")).to_be_visible()
    keys.type(f"{KEY}\n")
    expect(page.locator("#card h2")).to_have_text("plain")
    tab_to("#model")
    keys.type("d")
    expect(page.locator("#card h2")).to_have_text("deep")
    tab_to("#feature-0")
    keys.type("0.25\n")
    expect(page.locator("#answer")).to_contain_text("2.05 m")
    with page.expect_file_chooser() as chooser:
        tab_to("#file")
        keys.press("Space")
    chooser.value.set_files({"name": "a.csv", "mimeType": "text/csv", "buffer": TABLE.encode()})
    expect(status_counts(page)).to_have_text(["2", "1", "1", "1"])
    tab_to("#download")

    assert KEY not in page.content() + page.url
    assert run_curl(page, SNOWDEPTH_API_KEY=KEY)["snow_depth"] == 2.05
    page.reload()
    page.wait_for_function(f"() => {LOADED_FIGURES} === 7")


def test_a_late_response_never_overwrites_a_newer_one(page, server):
    # Holds back the next response, already received, so that no abort can stop it.
    hold_next = """() => {
        const send = fetch;
        window.release = null;
        window.fetch = async (...request) => {
            window.fetch = send;
            const body = await (await send(...request)).json();
            await new Promise((resolve) => (window.release = resolve));
            return { ok: true, json: async () => body };
        };
    }"""
    release = "async () => { release(); await new Promise((done) => setTimeout(done)); }"
    visit(page, f"{server.url}/?model=plain@1")
    page.evaluate(hold_next)
    estimate(page, amplitude="0.3")
    page.wait_for_function("() => Boolean(window.release)")
    expect(estimate(page, amplitude="0.4")).to_contain_text("0.70 m")
    page.evaluate(release)
    assert "0.70 m" in page.inner_text("#answer")

    page.evaluate(hold_next)
    page.select_option("#model", "odd")
    page.wait_for_function("() => Boolean(window.release)")
    page.select_option("#model", "deep")
    expect(page.locator("#card h2")).to_have_text("deep")
    page.evaluate(release)
    assert page.inner_text("#card h2") == "deep"


def test_under_a_proxys_prefix_and_when_the_proxy_fails(page, server):
    def proxy(route):
        if "/snow/" in route.request.url:
            route.continue_(url=route.request.url.replace("/snow/", "/"))
        else:
            route.abort()

    page.route(f"{server.url}/**", proxy)
    visit(page, f"{server.url}/snow/")
    expect(estimate(page)).to_contain_text("1.00 m")
    expect(page.locator("#curl")).to_contain_text("/snow/predict?model=plain@2")
    page.route("**/predict?*", lambda route: route.fulfill(status=502, body="<h1>Bad gateway"))
    expect(estimate(page)).to_have_text("The server answered with status 502.")
    page.route("**/predict?*", lambda route: route.abort())
    expect(estimate(page)).to_have_text("The server cannot be reached.")
