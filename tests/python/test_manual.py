import re

import manual
import pytest
from support import SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="the examples are for a normal build")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return manual.make_demo(tmp_path_factory.mktemp("demo"))


@pytest.mark.parametrize("page", manual.pages_for("python"), ids=lambda page: page.name)
def test_the_examples_run(page, demo, tmp_path):
    manual.run_page(page, demo, tmp_path)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists() and (not anchor or anchor in anchors(linked)), f"{target}#{anchor}"
    assert page.name == "README.md" or f"(docs/{page.name})" in manual.PAGES[0].read_text()
