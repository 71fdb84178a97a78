"""Tests the dashboard in Chromium. If SCREENSHOTS names a folder, a screenshot of each page is saved there."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from conftest import package

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server"]
HOSTILE = """# Hi <script>window.ran = 1</script>

<img src=x onerror="window.ran = 1">

[link](javascript:window.ran=1) ![picture](http://127.0.0.1:1/p.png)
"""
CHART = (
    'call_tool("chart_generate", #{title: "窑温", data: #{labels: ["一", "二", "三"], values: [900, 1220, 600]}}); 1'
)


@pytest.fixture
def page(world, serve, index):
    world.skill("chart", {"SKILL.rhai": CHART})
    server, problems = serve(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1200, "height": 720}, base_url=server.url)
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url.startswith(server.url) or problems.append(request.url))
        expect.set_options(timeout=30_000)
        assert page.goto("/").status == 401
        page.get_by_label("Token").fill(server.TOKEN)
        page.get_by_role("button").click()
        expect(page.locator("#live")).to_have_class("good")
        yield page
        assert problems == []


def click(page, name):
    page.get_by_role("link", name=name, exact=True).or_(page.get_by_role("button", name=name, exact=True)).first.click()


def shoot(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


def test_a_new_skill_appears_by_itself_and_none_of_its_markup_runs(page, world):
    assert "token" not in page.url and page.evaluate("document.cookie") == ""
    world.write("home/.jineng/skills/h/SKILL.md", f"---\ndescription: <b onclick=x>Steps: bold</b>\n---\n{HOSTILE}")
    expect(page.get_by_text("Diagnostics: 1")).to_be_visible()
    shoot(page, "library")
    page.get_by_text("<b onclick=x>").click()
    expect(page.locator("article")).to_contain_text("<script>window.ran = 1</script>")
    assert page.locator("article :is(script, img, a)").count() == 0 and page.evaluate("window.ran") is None


def test_granting_running_and_the_chart_of_a_run(page):
    page.goto("/#/skill/chart")
    click(page, "Grant")
    expect(page.get_by_role("button", name="Revoke")).to_be_visible()
    click(page, "Run")
    expect(page.get_by_text("ok", exact=True)).to_be_visible()
    click(page, "Runs")
    page.locator("td a").first.click()
    expect(page.get_by_alt_text("Chart")).not_to_have_js_property("naturalWidth", 0)
    shoot(page, "run")


def test_uploading_and_scheduling(page):
    page.locator("[type=file]").set_input_files({"name": "a.zip", "mimeType": "", "buffer": package("tally")})
    expect(page.get_by_text("Counts kilns.")).to_be_visible()
    click(page, "Schedules")
    page.get_by_label("Skill").fill("tally")
    page.locator("[name=time]").fill("1s")
    click(page, "Add")
    expect(page.get_by_text("ok", exact=True)).to_be_visible()
    shoot(page, "schedules")
    click(page, "Remove")
    expect(page.get_by_text("There are no schedules.")).to_be_visible()


def test_the_playground_and_the_shell_in_chinese_and_in_the_dark(page):
    click(page, "Playground")
    page.get_by_label("A request").fill("45岁男性买重疾险，保费多少？")
    click(page, "Route")
    click(page, "Load")
    expect(page.locator("pre")).to_contain_text('<skill_content name="rag-knowledge-explorer">')
    shoot(page, "playground")
    click(page, "rag-knowledge-explorer")
    click(page, "Dark")
    click(page, "中文")
    expect(page.get_by_text("Token 开销")).to_be_visible()
    page.locator("[name=command]").fill("ls")
    click(page, "执行")
    expect(page.locator("#screen")).to_contain_text("健康险")
    shoot(page, "skill")


def test_an_admin_installs_a_skills_packages(page, world):
    world.skill("tides", {"go.py": "import tidecalc; print(tidecalc.VERSION)"})
    page.get_by_text("tides", exact=True).first.click()
    expect(page.get_by_text("go.py imports tidecalc")).to_be_visible()
    shoot(page, "packages")
    click(page, "Install these packages")
    expect(page.get_by_text("installed", exact=True)).to_be_visible()
    assert world.run("exec", "tides", "go.py", "--allow", "exec").stdout == "2.0\n"
