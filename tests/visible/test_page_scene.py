import numpy as np
import pytest
import rasterio
from playwright.sync_api import expect

from tests.fakes import DATES, RADAR
from tests.scenes.rasters import write_gunw, write_hyp3, write_raster
from tests.visible.browsing import PHONE, check_fits_a4, csv_file, status_counts, unanswered, visit

GRID = {"crs": "EPSG:32612", "transform": rasterio.Affine(6, 0, 743_000, 0, -6, 4_324_000)}


@pytest.fixture
def patience():
    """A map's process gives way to all other work, and may have to compile its kernels."""
    return 240_000


def write_layers(folder, **tags):
    """Simulated: 1 m of snow on 10 by 10 pixels, of which two rows have too high an amplitude."""
    for name, centre in RADAR.items():
        pixels = np.full((1, 10, 10), centre, np.float32)
        if name == "amplitude":
            pixels[0, :2] = 5
        path = folder / f"{name}.tif"
        with rasterio.open(path, "w", "GTiff", 10, 10, 1, dtype="float32", **GRID) as raster:
            raster.write(pixels)
            raster.update_tags(**tags)
    return sorted(folder.glob("*.tif"))


def test_layers_become_a_map_to_see_and_download(page, proxied, tmp_path):
    first, *others = write_layers(tmp_path, scene_dates="/".join(DATES))
    page.set_viewport_size(PHONE)
    visit(page, proxied)
    page.set_input_files("#scene-files", [first.rename(tmp_path / "band1.tif"), *others])
    page.get_by_label("Layer in band1.tif").fill("amplitude")
    page.click("#make-map")
    expect(status_counts(page, "#map")).to_have_text(["80", "20", "0", "0"])
    expect(page.locator("#map .warning")).to_contain_text(["amplitude"])
    assert page.locator("#map img").evaluate("(image) => image.naturalWidth") > 300
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the GeoTIFF").click()
    with rasterio.open(download.value.path()) as raster:
        depth = raster.read(1, masked=True)
    assert (depth.count(), depth.mean()) == (80, pytest.approx(1))
    check_fits_a4(page)


def test_another_interferogram_is_mapped_only_on_request(page, proxied, tmp_path):
    visit(page, proxied)
    page.set_input_files(
        "#scene-files", write_layers(tmp_path, scene_dates="2021-03-03/2021-03-10")
    )
    with unanswered(page, "**/map?*", page.locator("#make-map").click):
        expect(page.locator("#map progress")).to_be_visible()
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator("#map")).to_have_text("Cancelled.")

    page.click("#make-map")
    expect(page.locator("#map .warning")).to_contain_text("2021-03-03")
    expect(page.locator("#map .warning")).not_to_contain_text("=true")
    page.get_by_role("button", name="Map it anyway").click()
    expect(page.locator("#map img")).to_be_visible()
    page.select_option("#model", "deep")
    expect(page.locator("#map")).to_be_empty()


def test_a_hyp3_zip_is_mapped(page, proxied, tmp_path):
    visit(page, proxied)
    page.set_input_files("#scene-files", write_hyp3(tmp_path, zipped=True))
    page.click("#make-map")
    page.get_by_role("button", name="Map it anyway").click()
    expect(status_counts(page, "#map")).to_have_text(["48", "0", "0", "0"])
    expect(page.locator("#map .warning").first).to_contain_text("Sentinel-1")


@pytest.mark.system
def test_a_nisar_product_is_mapped_with_the_layer_that_it_lacks(page, proxied, tmp_path):
    amplitude = write_raster(tmp_path / "band1.tif", np.full((48, 64), RADAR["amplitude"]))
    visit(page, proxied)
    page.set_input_files("#scene-files", [write_gunw(tmp_path / "gunw.h5"), amplitude])
    page.click("#make-map")
    expect(page.locator("#map")).to_contain_text("type the layer's name")
    expect(page.locator("#map .warning")).to_contain_text("Add a file for the layer amplitude")
    page.get_by_label("Layer in band1.tif").fill("amplitude")
    page.click("#make-map")
    page.get_by_role("button", name="Map it anyway").click()
    expect(page.locator("#map h3")).to_contain_text("of 48 pixels are ok")
    expect(page.locator("#map .warning").first).to_contain_text("NISAR")


def test_a_file_that_is_no_raster_is_refused_in_the_pages_terms(page, proxied):
    visit(page, proxied)
    page.set_input_files("#scene-files", csv_file("pair.ann", "text"))
    page.click("#make-map")
    expect(page.locator("#map .warning")).to_contain_text("'pair.ann' cannot be used")
    expect(page.locator("#map .warning")).not_to_contain_text("field")
