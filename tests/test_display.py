import snowdepth
from snowdepth.scenes.mapping import MapSummary
from tests.fakes import publish_fake

MARKUP = "<script>alert(1)</script>"


def test_users_text_stays_text(tmp_path):
    publish_fake(tmp_path, centre={MARKUP: 1.0}, notes=[MARKUP])
    (picture := tmp_path / "map.png").write_bytes(b"png")
    summary = MapSummary(
        map=MARKUP, quick_look=picture, model="m", version=1, pixels={MARKUP: 1200}, notes=[MARKUP]
    )
    card, result = snowdepth.load("fake", tmp_path)._repr_html_(), summary._repr_html_()
    assert "0.150 m" in card and "It holds only for" in card
    assert "1,200" in result and "data:image/png;base64,cG5n" in result
    for html in (card, result):
        assert "<script" not in html and html.count("&lt;script&gt;") >= 2
