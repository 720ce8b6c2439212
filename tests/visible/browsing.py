"""What a visitor does on the page, and sees there."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.live import until

PHONE = {"width": 360, "height": 740}
LOADED_FIGURES = "[...document.images].filter((image) => image.naturalWidth).length"
# As a spreadsheet saves it: ok at 1 m, ok at 1.1 m, outside, missing and invalid.
TABLE = (
    "\ufeffid;amp;coherence;phase;inc_ang\r\n007;0,2;0,85;-8,8;0,8\r\nb;0,3;0,85;-8,8;0,8\r\n"
    "c;0,2;0,85;-6,8;0,8\r\nd;;0,85;-8,8;0,8\r\ne;0,2;7;-8,8;0,8\r\n"
)


def visit(page, url, model="plain"):
    page.goto(url)
    expect(page.locator("#card h2")).to_have_text(model)


@contextmanager
def unanswered(page, pattern, send):
    """The block runs once `send()` has made such a request, which the server never sees."""
    held = []
    page.route(pattern, lambda route: held.append(route), times=1)
    send()
    until(lambda: page.evaluate("null") or held)  # handlers run only during a call to the browser
    yield
    held[0].abort()


def csv_file(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def status_counts(page, place="#outcome"):
    return page.locator(f"{place} [aria-label$='by status'] td")


def check_fits_a4(page):
    """No picture or table is wider than its box on A4, less margins of 15 mm."""
    page.set_viewport_size({"width": 680, "height": 1010})
    page.emulate_media(media="print")
    overflowing = """(boxes) => boxes
        .filter((box) => box.scrollWidth > box.clientWidth
            || box.getBoundingClientRect().right > innerWidth)
        .map((box) => box.outerHTML.slice(0, 200))"""
    assert page.locator("figure:visible").count()
    assert page.locator("figure, .scrolls").evaluate_all(overflowing) == []
    is_parted = "(all) => all.some((each) => getComputedStyle(each).breakInside !== 'avoid')"
    assert not page.locator("figure").evaluate_all(is_parted)
