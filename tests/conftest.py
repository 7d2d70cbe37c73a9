import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from gatekeeper.cli.main import gatekeeper

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True, scope="session")
def _never_the_users_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GATEKEEPER_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("user") / "home"
    monkeypatch.setenv("GATEKEEPER_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public data is not beside this checkout")
    return SHARED


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *args, **options: CliRunner().invoke(gatekeeper, list(map(str, args)), **options)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A tab in a real browser that has no network, and remembers nothing of other tests."""
    with browser.new_context(offline=True) as context:
        yield context.new_page()
