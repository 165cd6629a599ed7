import pytest

from tests.browser import browse, launched_chromium, quiet, sign_in_link  # noqa: F401
from tests.page.steps import go


@pytest.fixture(scope="package")
def chromium():
    yield from launched_chromium()


@pytest.fixture
def visit(app, browse):  # noqa: F811
    """Sign a new browser in, and go to a view, such as "memory/search"."""

    def start(view=None, client=app, **options):
        page = browse(sign_in_link(client), reduced_motion="reduce", **options)
        page.locator(".composer").wait_for()
        page.locator(".banner button.quiet").click()  # the offer of a recovery key
        return quiet(go(page, view) if view else page)

    return start
