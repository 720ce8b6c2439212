import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from snowdepth.cli.main import root
from tests.visible.browsing import PHONE, check_fits_a4
from tests.visible.simulated import MARKUP, ODD_NAMES


def report(models, output, *arguments):
    flags = ["-o", str(output), "--models-dir", str(models)]
    return CliRunner().invoke(root, ["report", *arguments, *flags], catch_exceptions=False)


@pytest.fixture
def open_report(models, tmp_path, page):
    def open_report(*names):
        assert report(models, tmp_path / "report.html", *names).exit_code == 0
        page.goto((tmp_path / "report.html").as_uri())
        return page

    return open_report


def test_the_default_models_report_is_whole_and_self_contained(open_report, page):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    open_report()
    expect(page.locator("h1")).to_have_text("plain@2")
    scores = page.locator("#scores tbody tr").all_inner_texts()
    assert [row.split("\t")[:2] for row in scores] == [
        ["Consecutive rows", "0.150"],
        ["Random split", "0.150"],
        ["Always the mean", "0.500"],
    ]
    assert "coherence (0 to 1)\t0.8500\t0.0500\t0.7500\t0.8000" in page.inner_text("#data")
    assert "Holds for one scene." in page.inner_text("main")
    expect(page.locator(".warning")).to_have_count(0)
    assert page.evaluate("[...document.images].filter((image) => image.naturalWidth).length") == 6
    assert [url for url in fetched if not url.startswith("data:")] == [page.url]


def test_models_stand_side_by_side_and_share_what_is_the_same(open_report):
    page = open_report("plain", "deep", "plain@2")
    assert page.locator("#scores .group").all_inner_texts() == ["plain@2", "deep@1"]
    expect(page.get_by_text("Holds for one scene.")).to_have_count(1)
    expect(page.locator("figure", has_text="Residuals")).to_contain_text("plain@2, deep@1")
    expect(page.locator("figure", has_text="Loss curves").locator("small")).to_have_text("deep@1")
    expect(page.locator("#scores .warning")).to_contain_text("different rows or folds")


def test_it_opens_with_its_limits_and_prints_whole(open_report, page):
    page.set_viewport_size(PHONE)
    open_report("plain", "deep")
    scope = page.locator("#scope")
    expect(scope).to_be_in_viewport(ratio=1)
    expect(scope).to_contain_text("trained on (2020-02-01 to 2020-02-12)")
    expect(scope).to_contain_text("snowdepth train")
    expect(page.locator("#scores")).to_contain_text("The random split flatters deep@1, as")
    expect(page.locator("figure.wide")).to_have_count(1)
    check_fits_a4(page)


def test_odd_names_stay_text_and_fit_a_phone(open_report, page):
    page.set_viewport_size({"width": 360, "height": 740})
    open_report("odd")
    assert page.locator("#data tbody th").all_inner_texts()[:-1] == list(ODD_NAMES)
    expect(page.locator("img:not(figure img), script")).to_have_count(0)
    text = page.inner_text("main")
    assert "does not beat" in text and "simulated data" in text
    assert f"note {MARKUP}" in text and f"Credit\n{MARKUP}" in text
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_refusals_leave_the_output_alone(models, tmp_path):
    output = tmp_path / "report.html"
    output.write_text("mine")
    assert "--overwrite" in report(models, output, "plain").stderr
    assert (
        "The models are: deep, hill, odd, plain"
        in report(models, output, "no", "--overwrite").stderr
    )
    damaged = shutil.copytree(models, tmp_path / "damaged")
    (damaged / "deep/1/matrix.png").write_bytes(b"cut short")
    assert "matrix.png" in report(damaged, output, "deep", "--overwrite").stderr
    assert output.read_text() == "mine"
    assert report(models, output, "plain@1", "--overwrite").exit_code == 0
    assert "plain@1" in output.read_text()


def test_it_needs_no_tensorflow(models, tmp_path):
    script = (
        "import sys; sys.modules.update(tensorflow=None, keras=None); "
        "from snowdepth.cli.main import main; main()"
    )
    flags = ["-o", tmp_path / "report.html", "--models-dir", models]
    subprocess.run([sys.executable, "-c", script, "report", "deep", *flags], check=True)
    assert "Loss curves" in (tmp_path / "report.html").read_text()
