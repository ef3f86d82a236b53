"""The report in a real browser."""

import json

import pytest
from chromium import Chromium
from foreign import frame, write_records
from support import build, counts, make_kitti, run, write

HOSTILE = [
    "<script>document.title='ran';alert(1)</script>",
    '"><img src=absent.png onerror=alert(2)>',
    "</title></svg><svg onload=alert(3)>",
    "'><link rel=stylesheet href=absent.css><!--",
    "&lt;b&gt; %s%n",
    "자동차",
    "W" * 300,
]
SPLIT = "<img src=absent.png onerror=alert(4)> 검증"
FILE = "<b onclick='x'>사진" + "m" * 150 + ".record"
OWN_TAGS = """html head meta link title style body header nav section footer div h1 h2 h3 p a b i span small bdi code br
ul li table tbody tr th td details summary figure figcaption img svg g path rect circle text"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = Chromium(tmp_path_factory.mktemp("profile"))
    yield chromium
    chromium.close()


def make_hostile(root):
    frames = [frame(name.replace("/", ""), [(name, 0.1, 0.1, 0.11, 0.9)], seed) for seed, name in enumerate(HOSTILE)]
    odd = frame(b"\xff\x00\xe2\x80\xae", [(b"\xfe<u>\x00", 0, 0, 2, 2)], b"<svg onload=alert(5)>")
    write_records(root / SPLIT / SPLIT / FILE, [*frames, odd, b"\xff"])
    write_records(root / SPLIT / "train/a.record", [frame("a", [("car", 0, 0, 1, 1)], 0)])
    return root / SPLIT


def make_built(root):
    rows = [("Car", 10, 5, 40, 30), ("Car", 12, 8, 39, 28), ("<b>사람", 60, 5, 120, 30), ("<u>" + "x" * 99, 1, 1, 9, 9)]
    source = make_kitti(root / "data", [rows] * 5)
    for path in list(source.glob("*/*/000001.*")):
        path.rename(path.with_stem(SPLIT))
    splits = {"datasets.kitti.splits": {"train": {"frames": ":4"}, "val": {"frames": "3:"}}}
    targets = {"strides": [32], "anchors": [[20, 20]]}
    build(source, root / "out", layout="tensors", size=[32, 96], classes=["Car", "<b>사람"], targets=targets, **splits)
    return root / "out"


def make_eighty(root):
    def boxes(count):
        return [(f"class {i}", i / 100, i % 7 / 10, i / 100 + 0.2, 0.9) for i in range(count)]

    return write_records(root / "a.record", [frame(f"f{n}", boxes(n), n, (20 + n, 100 - n)) for n in range(81)])


def make_empty(root):
    return write(root / "a.record", b"")


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    made = {}
    for make in (make_hostile, make_built, make_eighty, make_empty):
        root = tmp_path_factory.mktemp("page")
        summary = json.loads(run("report", make(root), "-o", root / "report.html", "--json").stdout)
        made[make.__name__.removeprefix("make_")] = root / "report.html", summary
    return made


def rows(browser, table):
    return browser.each(f"{table} tr:has(td)", "[...e.cells].map(cell => cell.textContent.trim())")


@pytest.mark.parametrize("width", [320, 390, 700, 1280])
@pytest.mark.parametrize("name", ["hostile", "built", "eighty", "empty"])
def test_the_page_stands_alone_and_fits(browser, pages, name, width):
    page, _ = pages[name]
    browser.open(page, width)
    browser.each("details", "e.open = true")
    assert browser.value("document.documentElement.scrollWidth") == width
    assert set(browser.each("*", "e.localName")) <= set(OWN_TAGS.split())
    assert not [name for names in browser.each("*", "e.getAttributeNames()") for name in names if name.startswith("on")]
    assert all(browser.each("a", "!!document.getElementById(e.getAttribute('href').slice(1))"))

    decoded = browser.value("Promise.all([...document.images].map(e => e.decode().then(() => e.naturalWidth)))")
    assert all(decoded) and bool(decoded) == (name != "empty")
    requests = {sent["request"]["url"] for sent in browser.reported("Network.requestWillBeSent")}
    assert {url for url in requests if not url.startswith("data:")} == {page.as_uri()}
    assert browser.reported("Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown") == []
    # No chart draws outside itself, and the boxes lie over their pictures.
    inside = "(b => b.x > -1 && b.y > -3 && b.x + b.width < v.width + 1 && b.y + b.height < v.height + 1)(e.getBBox())"
    assert all(browser.each(".chart", f"(v => {inside})(e.viewBox.baseVal)"))
    assert all(
        browser.each(
            ".picture", "new Set([...e.children].map(c => JSON.stringify(c.getBoundingClientRect()))).size == 1"
        )
    )


def test_hostile_names_stay_text_even_without_the_policy(browser, pages):
    browser.call("Page.setBypassCSP", enabled=True)
    browser.open(pages["hostile"][0], 1280)
    browser.call("Page.setBypassCSP", enabled=False)
    assert browser.value("document.title") == f"{SPLIT} - detrec report" and browser.each("h1") == [SPLIT]
    assert set(browser.each(".bar bdi")) == {*HOSTILE, "car", "\\xfe<u>\\x00"}
    assert HOSTILE[0].replace("/", "") in browser.each("figcaption b")
    assert "\\xff\\x00\\u202e" in browser.each("figcaption b")
    assert f"{SPLIT}: {FILE}, record\xa00" in browser.each("figcaption span")


def test_the_checks_see_a_page_that_misbehaves(browser, tmp_path):
    browser.open(write(tmp_path / "bad.html", "<img src=absent.png><script>ran=1;oops</script><pre>" + "W" * 99), 320)
    assert browser.value("window.ran") == 1 and browser.value("document.documentElement.scrollWidth") > 320
    assert browser.reported("Runtime.exceptionThrown") and len(browser.reported("Network.requestWillBeSent")) > 1


@pytest.mark.parametrize("name", ["hostile", "built", "eighty"])
def test_the_numbers_match_the_summary(browser, pages, name):
    page, summary = pages[name]
    browser.open(page, 1280)
    assert browser.each("#total-frames, #total-boxes") == [f"{summary[key]:,}" for key in ("frames", "boxes")]
    assert browser.each(".findings li[id]", "e.id") == [f"finding-{finding['kind']}" for finding in summary["findings"]]
    assert browser.each(".bar", "[e.firstChild.textContent, +e.querySelector('b').textContent]") == [
        list(pair) for pair in summary["boxes_by_class"].items()
    ]
    assert [row[:3] for row in rows(browser, "#splits")] == [
        [s["name"], f"{s['frames']:,}", f"{s['boxes']:,}"] for s in summary["splits"]
    ]
    assert sum(browser.each("#centres title", "+e.textContent")) == summary["boxes"]
    frames = sum(browser.each("#crowding title", "parseInt(e.textContent.split(': ')[1])"))
    assert frames == summary["frames"] - (name == "hostile")


def test_the_numbers_match_the_build(browser, pages):
    page, _ = pages["built"]
    browser.open(page, 1280)
    wanted = counts(page.parent / "out/kitti_train")
    ledger = dict(rows(browser, ".ledger:first-child > table"))
    assert (wanted["boxes_read"], wanted["boxes_written"], wanted["collisions"]) == (16, 12, 4)
    assert [ledger[key] for key in ("Boxes read", "Boxes written", "Without a slot in the maps")] == ["16", "12", "4"]
    assert ledger["<u>" + "x" * 99] == "4" and rows(browser, ".score")[0][2] == "6"
    assert rows(browser, "#class-table") == [["Car", "12", "6", "8", "4"], ["<b>사람", "6", "6", "4", "2"]]
    assert rows(browser, "#duplicates") == [["kitti_train", "0", "1"], ["kitti_val", "0", "1"]]
    assert any(SPLIT in text for text in browser.each(".words td"))
    assert len(browser.each("#collision figure")) == len(browser.each("#collision .culprit")) == 4
