from playwright.sync_api import expect

from tests.visible.browsing import PHONE, TABLE, check_fits_a4, csv_file, status_counts, visit

STATIONS = (
    "pair,phase,inc,swe_change\nA,2.61,0.7,0.012\nA,3.35,0.8,0.023\nA,2.2,0.65,0.005\nA,2.9,0.75,\n"
)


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
    page.dispatch_event("#table .drop", "drop", {"dataTransfer": carried})
    expect(status_counts(page)).to_have_text(["2", "1", "1", "1"])
    expect(page.locator(".histogram title")).to_have_text(["1 to 1.01 m: 1", "1.1 to 1.11 m: 1"])
    expect(page.locator("#outcome")).to_contain_text("no column of measured depths")
    page.check("#table-extrapolate")
    expect(page.locator("#outcome h3")).to_have_text("pits.csv: a depth for 3 of 5 rows")
    with page.expect_download() as download:
        page.click("#outcome button")
    assert download.value.suggested_filename == "pits-plain.csv"
    direct = server.client.post("/predict?extrapolate=true", content=TABLE.encode())
    assert download.value.path().read_bytes() == direct.content
    assert b"007" in direct.content

    page.select_option("#model", "odd")
    expect(page.locator("#outcome")).to_contain_text("pits.csv: odd")
    expect(page.locator("#outcome")).to_contain_text("Choose a model that would accept it")
    expect(page.locator("#outcome button")).to_have_count(0)


def test_measured_depths_are_scored_and_plotted(page, proxied):
    rows = "".join(f"0.2,0.85,-8.8,0.8,{depth}\n" for depth in (90, 110, 130, 130, "", -5))
    visit(page, proxied)
    page.set_input_files("#file", csv_file("pits.csv", f"amp,cor,phase,inc,Depth (cm)\n{rows}"))
    expect(page.locator("#your-scores dd")).to_have_text(["0.224 m", "-0.150 m", "50.0%", "4"])
    expect(page.locator(".scatter circle")).to_have_count(4)
    expect(page.locator(".scatter text")).to_contain_text(["0.9", "1.3", "measured depth (m)"])
    expect(page.locator("#report")).to_contain_text("none from your files")
    check_fits_a4(page)


def test_a_shifted_phase_is_named_and_its_extrapolation_warned_of(page, proxied):
    visit(page, proxied)
    shifted = "amp,cor,phase,inc\n" + "0.2,0.85,21.2,0.8\n" * 3
    page.set_input_files("#file", csv_file("shifted.csv", shifted))
    expect(page.locator("#outcome h3")).to_contain_text("0 of 3 rows")
    warnings = page.locator("#outcome .warning")
    expect(warnings).to_contain_text("unwrapped_phase")
    expect(warnings).not_to_contain_text("=true")
    page.check("#table-extrapolate")
    expect(warnings).to_contain_text(["Extrapolated, in orange: 3 of", "unwrapped_phase"])
    expect(page.locator(".histogram rect")).to_have_class("outside")


def test_stations_and_phase_give_a_change_in_swe(page, proxied, server):
    page.set_viewport_size(PHONE)
    visit(page, proxied)
    page.set_input_files("#stations-file", csv_file("points.csv", STATIONS))
    changes = page.locator("#changes")
    expect(changes.locator("td:nth-child(2)")).to_have_text(["11.7", "24.4", "3.8", "16.7"])
    expect(changes.locator(".note").first).to_contain_text("The radar does better")
    expect(changes.locator("circle")).to_have_count(3)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    page.fill("#wavelength", "0,69")
    page.press("#wavelength", "Enter")
    expect(changes.locator(".warning")).to_contain_text("NO BETTER")
    with page.expect_download() as download:
        changes.get_by_role("button", name="Download").click()
    direct = server.client.post("/change?wavelength=0.69", content=STATIONS)
    assert download.value.path().read_bytes() == direct.content
    page.fill("#wavelength", "24")
    page.press("#wavelength", "Enter")
    expect(changes.locator(".warning")).to_contain_text("For L-band, give 0.2384.")


def test_measured_changes_are_shown_as_the_server_read_them(page, server):
    visit(page, server.url)
    changes = page.locator("#changes")
    for column, cells in {
        "swe_change": (0.012, 0.023, -9999),
        "swe_change_mm": (12, 23, ""),
    }.items():
        rows = "".join(f"A,{2.6 + at / 2},0.7,{cell}\n" for at, cell in enumerate(cells))
        page.set_input_files("#stations-file", csv_file(column, f"pair,phase,inc,{column}\n{rows}"))
        expect(changes.locator("h3")).to_contain_text(f"{column}:")
        expect(changes.locator("td:last-child")).to_have_text(["12.0", "23.0", "-"])
        expect(changes.locator("circle")).to_have_count(2)
    page.set_input_files("#stations-file", csv_file("pits.csv", "a,b\n1,2\n"))
    expect(changes.locator(".warning")).to_contain_text("unwrapped_phase")
