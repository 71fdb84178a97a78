"""Fixtures and helpers for the dashboard's tests. If SCREENSHOTS names a folder, each page is pictured there."""

import itertools
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server"]
WIDE, NARROW = {"width": 1200, "height": 720}, {"width": 375, "height": 700}


@pytest.fixture(scope="module")
def chromium():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(chromium, serve):
    """Returns a function that signs in and opens a page. No page may throw, or load anything from elsewhere."""
    problems, contexts = [], []

    def start(path="", token=None, url=None):
        server = None if url else serve()
        url = url or server.url
        context = chromium.new_context(
            viewport=WIDE, base_url=url, timezone_id="Asia/Shanghai", ignore_https_errors=True
        )
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url.startswith(url) or problems.append(request.url))
        assert page.goto(f"/#/{path}").status == 401
        page.get_by_label("Token").fill(token or server.TOKEN)
        page.get_by_role("button").click()
        expect(page.locator("#live")).to_have_class("good")
        return page

    yield start
    for context in contexts:
        context.close()
    assert problems == []


def control(scope, name):
    return (
        scope.get_by_role("link", name=name, exact=True).or_(scope.get_by_role("button", name=name, exact=True)).first
    )


def click(scope, name):
    control(scope, name).click()


def field(scope, label):
    return scope.get_by_label(label, exact=True)


def sees(scope, text):
    expect(scope.get_by_text(text).first).to_be_visible()


def look(page, name):
    """Asserts that the page fits a phone in both languages, and pictures it in every variant if that is asked for."""
    folder = os.environ.get("SCREENSHOTS")
    themes = ["light", "dark"] if folder else ["light"]
    for size, theme, language in itertools.product([NARROW, WIDE], themes, ["zh", "en"]):
        page.set_viewport_size(size)
        page.evaluate("settings => Object.assign(localStorage, settings)", {"theme": theme, "language": language})
        page.evaluate("import('/dashboard/view.js').then(view => view.drawNow())")
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], (name, language)
        if folder:
            page.screenshot(path=f"{folder}/{name}-{size['width']}-{theme}-{language}.png", full_page=True)
