import csv
import io
import json
import os
import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.live import live_server
from tests.visible.browsing import (
    LOADED_FIGURES,
    PHONE,
    TABLE,
    check_fits_a4,
    status_counts,
    unanswered,
    visit,
)
from tests.visible.simulated import MARKUP, ODD_NAMES

KEY = "a-key-for-the-page-tests"
CENTRE = {"amplitude": "0.2", "coherence": "0.85", "phase": "-8.8", "incidence": "0.8"}


@pytest.fixture(scope="module")
def guarded(models):
    with live_server(models, env={"SNOWDEPTH_API_KEYS": KEY}) as server:
        yield server


def field(page, name):
    return page.get_by_role("textbox", name=name)


def switch(page, model):
    page.select_option("#model", model)
    expect(page.locator("#card h2")).to_have_text(model)


def estimate(page, **values):
    for name, value in values.items():
        field(page, name).fill(value)
    page.get_by_role("button", name="Estimate depth").click()
    return page.locator("#answer")


def run_curl(page, **variables):
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copied")).to_have_text("Copied")
    command = page.evaluate("navigator.clipboard.readText()")
    environment = {**os.environ, "no_proxy": "127.0.0.1", **variables}
    return json.loads(subprocess.check_output(["sh", "-c", command], env=environment))


def test_card_report_and_form_come_from_this_server_alone(page, server):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url.removeprefix("blob:")))
    visit(page, server.url)
    expect(page.locator("#card dd")).to_have_text(["0.150 m", "0.500 m", "0.80", "90.0%"])
    expect(page.locator("#card")).to_contain_text("Holds for one scene.")
    expect(page.locator("#scores tbody tr")).to_have_count(3)
    phase = field(page, "unwrapped_phase")
    expect(phase).to_have_accessible_description("trained on -8.9000 to -8.7000")
    expect(page.locator("figure img")).to_have_count(6)
    page.wait_for_function(f"() => {LOADED_FIGURES} === 6")
    assert all(url.startswith(server.url) for url in fetched)

    answer = estimate(page, **CENTRE | {"amplitude": "0.3"})
    expect(answer.locator(".depth")).to_have_text("1.10 m 90% interval 0.85 to 1.35 m")
    assert run_curl(page)["snow_depth"] == 1.1
    page.select_option("#version", "1")
    expect(page.locator("#card")).to_contain_text("version 1")
    expect(estimate(page)).to_contain_text("0.60 m")
    page.reload()
    expect(page.locator("#card")).to_contain_text("version 1")


def test_a_browser_must_ask_whether_its_copy_of_the_page_is_current(server):
    for path in ("/", "/page/main.js", "/docs", "/docs/start.js"):
        assert server.client.get(path).headers["cache-control"] == "no-cache"


def test_odd_names_stay_text_and_fit_a_phone(page, server):
    page.set_viewport_size(PHONE)
    visit(page, f"{server.url}/?model=odd", "odd")
    expect(page.locator("#fields label")).to_have_text(list(ODD_NAMES))
    expect(page.locator("#card .warning")).to_contain_text(["does not beat", "simulated data"])
    expect(page.locator("#report")).to_contain_text(f"Data: {MARKUP}")
    page.click("#use-example")
    expect(page.locator("#answer")).to_contain_text("1.00 m")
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
        for _ in range(30):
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
    keys.type("0.25")
    tab_to("#use-example")
    keys.press("Enter")
    expect(page.locator("#answer")).to_contain_text("2.05 m")
    with page.expect_file_chooser() as chooser:
        tab_to("#file")
        keys.press("Space")
    chooser.value.set_files({"name": "a.csv", "mimeType": "text/csv", "buffer": TABLE.encode()})
    expect(status_counts(page)).to_have_text(["2", "1", "1", "1"])
    tab_to("#outcome button")

    assert KEY not in page.content() + page.url
    assert run_curl(page, SNOWDEPTH_API_KEY=KEY)["snow_depth"] == 2.05
    page.reload()
    page.wait_for_function(f"() => {LOADED_FIGURES} === 7")


def test_a_late_response_never_overwrites_a_newer_one(page, server):
    # Holds back the next response, already received, so that no abort can stop it.
    hold_next = """() => {
        const { json } = Response.prototype;
        window.release = null;
        Response.prototype.json = async function () {
            Response.prototype.json = json;
            const body = await this.json();
            await new Promise((resolve) => (window.release = resolve));
            return body;
        };
    }"""
    release = "async () => { release(); await new Promise((done) => setTimeout(done)); }"
    visit(page, f"{server.url}/?model=plain@1")
    page.evaluate(hold_next)
    estimate(page, **CENTRE | {"amplitude": "0.3"})
    page.wait_for_function("() => Boolean(window.release)")
    expect(estimate(page, amplitude="0.4")).to_contain_text("0.70 m")
    page.evaluate(release)
    assert "0.70 m" in page.inner_text("#answer")

    expect(page.locator("#comparison table")).to_be_visible()
    page.evaluate(hold_next)
    page.select_option("#model", "odd")
    page.wait_for_function("() => Boolean(window.release)")
    page.select_option("#model", "deep")
    expect(page.locator("#card h2")).to_have_text("deep")
    page.evaluate(release)
    assert page.inner_text("#card h2") == "deep"


def test_under_a_proxys_prefix_and_when_the_proxy_fails(page, proxied):
    visit(page, proxied)
    expect(estimate(page, **CENTRE)).to_contain_text("1.00 m")
    expect(page.locator("#curl")).to_contain_text("/snow/predict?model=plain@2")
    page.route("**/predict?*", lambda route: route.fulfill(status=502, body="<h1>Bad gateway"))
    expect(estimate(page)).to_have_text("The server answered with status 502.")
    page.route("**/predict?*", lambda route: route.abort())
    expect(estimate(page)).to_have_text("The server cannot be reached.")


def test_it_opens_with_its_purpose_and_limits_and_prints_whole(page, proxied):
    page.set_viewport_size(PHONE)
    visit(page, proxied)
    expect(page.locator("#purpose")).to_be_in_viewport(ratio=1)
    scope = page.locator("#scope")
    expect(scope).to_be_in_viewport(ratio=1)
    expect(scope).to_contain_text("trained on (2020-02-01 to 2020-02-12)")
    expect(scope).to_contain_text("snowdepth train")
    expect(page.locator("#scores")).to_contain_text("1.0% of held-out rows were unlike")
    expect(page.locator("#scores")).not_to_contain_text("flatters")
    switch(page, "deep")
    expect(page.locator("#scores")).to_contain_text("flatters")

    for name, value in CENTRE.items():
        field(page, name).fill(value)
    field(page, "amplitude").evaluate("(input) => input.scrollIntoView(false)")
    field(page, "amplitude").press("Enter")
    expect(page.locator("#answer .depth")).to_be_in_viewport(ratio=1)
    page.wait_for_function(f"() => {LOADED_FIGURES} === 7")
    expect(page.locator("figure.wide")).to_have_count(1)
    check_fits_a4(page)


def test_typed_values_survive_and_examples_are_marked(page, proxied):
    visit(page, proxied)
    expect(field(page, "amplitude")).to_be_empty()
    depth = estimate(page, **CENTRE | {"amplitude": "0.3"}).locator(".depth strong")
    expect(depth).to_have_text("1.10 m")
    switch(page, "hill")
    expect(field(page, "elevation")).to_be_empty()
    page.click("#use-example")
    expect(page.locator("#answer .note")).to_contain_text("not yours, for elevation.")
    expect(field(page, "elevation")).to_have_accessible_description(re.compile("^example"))
    page.go_back()
    expect(depth).to_have_text("1.10 m")
    page.go_forward()
    expect(field(page, "elevation")).to_be_empty()
    page.reload()
    expect(field(page, "incidence")).to_have_value("0.8")
    switch(page, "plain")
    expect(depth).to_have_text("1.10 m")
    expect(page.locator("#answer .note")).to_have_count(0)


def test_a_wrong_link_is_an_error_and_trying_again_keeps_the_version(page, proxied):
    page.goto(f"{proxied}?model=plane")
    expect(page.locator("#trouble")).to_contain_text("The models are: deep, hill, odd, plain")
    expect(page.locator("#chosen")).to_be_hidden()
    switch(page, "plain")
    page.route("**/models/plain@1", lambda route: route.abort(), times=1)
    page.select_option("#version", "1")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#card")).to_contain_text("version 1")

    page.goto(f"{proxied}?model=plain@9")
    expect(page.locator("#trouble")).to_contain_text("no version '9'")
    expect(page.locator("#model")).to_have_value("")  # a person cannot choose what is chosen


def test_a_page_whose_script_does_not_arrive_says_so(page, server):
    for path, script in (("/docs", "start.js"), ("/", "chart.js")):
        page.route(f"**/{script}", lambda route: route.abort(), times=1)
        page.goto(server.url + path)
        expect(page.get_by_text("reload the page")).to_be_attached()
    page.reload()
    expect(page.locator("#card h2")).to_have_text("plain")
    expect(page.locator("#trouble")).to_be_empty()


def test_every_model_that_fits_stands_side_by_side(page, proxied):
    visit(page, proxied)
    expect(page.locator("#card")).to_contain_text("scored on different data")
    estimate(page, **CENTRE)
    comparison = page.locator("#comparison")
    expect(comparison.locator("tbody th")).to_have_text(["plain@2", "deep@1"])
    expect(comparison).to_contain_text("no value for elevation: hill")
    expect(comparison.locator(".warning")).to_have_count(0)
    switch(page, "hill")
    estimate(page, elevation="3048")
    expect(comparison.locator("td:nth-child(2)")).to_have_text(["3.00", "2.00", "1.00"])
    expect(comparison.locator("td:last-child")).to_contain_text(["on hills", "on simulated"])
    expect(comparison.locator(".warning")).to_contain_text("different data")


def test_units_decimal_commas_and_errors_in_a_forms_terms(page, server):
    visit(page, f"{server.url}/?model=hill", "hill")
    answer = estimate(page, incidence="45,84", elevation="10,000")
    expect(answer).to_have_text("elevation could be 10000 or 10.000. Type one of those.")
    expect(estimate(page, elevation="0x1")).to_contain_text("elevation needs a number, not")
    expect(estimate(page, elevation="10000")).to_contain_text("degrees: choose that unit beside")
    assert not re.search(r"\brow|column|name it", answer.inner_text())
    expect(page.locator("[aria-invalid=true]")).to_have_count(2)
    page.get_by_label("Unit of incidence_angle").select_option("deg")
    page.get_by_label("Unit of elevation").select_option("ft")
    expect(field(page, "incidence")).to_have_accessible_description("trained on 40.11 to 51.57")
    expect(estimate(page).locator(".depth strong")).to_have_text("3.00 m")
    assert run_curl(page)["snow_depth"] == pytest.approx(3, abs=0.001)
    assert "column" not in estimate(page, incidence="400").locator(".warning").inner_text()


def test_says_why_a_depth_is_withheld_and_what_moved_it(page, proxied):
    visit(page, proxied)
    answer = estimate(page, **CENTRE | {"amplitude": "0.1", "phase": "\N{MINUS SIGN}6,8"})
    expect(answer).to_contain_text("Withheld: unwrapped_phase is -6.8 rad, beyond its training")
    page.check("#row-extrapolate")
    expect(answer.locator(".depth strong")).to_have_text("6.90 m")
    expect(answer).to_contain_text("Extrapolated")
    expect(page.locator("#effects td:last-child")).to_contain_text(["+6.00", "-0.10"])
    widths = page.locator("#effects rect").evaluate_all(
        "(all) => all.map((r) => r.getBBox().width)"
    )
    assert widths == pytest.approx([1, 0.1 / 6, 0, 0], abs=0.001)


def test_a_server_that_hangs_is_seen_and_given_up_on(page, proxied):
    page.clock.install()
    visit(page, proxied)
    answer = page.locator("#answer")
    with unanswered(page, "**/predict?*", lambda: estimate(page, **CENTRE)):
        expect(answer.get_by_text("Waiting for the server")).to_be_visible()
        page.clock.fast_forward(21_000)
        expect(answer).to_have_text("The server did not answer in 20 seconds.")
    with unanswered(page, "**/predict?*", lambda: estimate(page)):
        answer.get_by_role("button", name="Cancel").click()
        expect(answer).to_have_text("Cancelled.")


def test_curl_gains_a_key_that_is_asked_for_later(page, proxied):
    visit(page, proxied)
    page.route("**/predict?*", lambda route: route.fulfill(status=401), times=1)
    estimate(page, **CENTRE)
    expect(page.locator("#curl")).not_to_contain_text("Bearer")
    page.get_by_role("textbox", name="API key").fill(KEY)
    page.keyboard.press("Enter")
    expect(page.locator("#curl")).to_contain_text("Bearer $SNOWDEPTH_API_KEY")
    expect(page.get_by_text("export SNOWDEPTH_API_KEY=")).to_be_visible()
    expect(page.locator("#comparison table")).to_be_visible()
