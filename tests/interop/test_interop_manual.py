import manual
import pytest


@pytest.mark.parametrize("page", manual.pages_for("interop"), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path_factory):
    manual.run_page(page, manual.make_demo(tmp_path_factory.mktemp("demo")), tmp_path_factory.mktemp("page"))
