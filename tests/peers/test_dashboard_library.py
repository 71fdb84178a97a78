"""Tests the dashboard's library and a skill's page in Chromium."""

import io
import shutil
import zipfile

from browser import click, control, field, look, sees
from conftest import package
from playwright.sync_api import expect

HOSTILE = """# Hi <script>window.ran = 1</script>

<img src=x onerror="window.ran = 1">

[link](javascript:window.ran=1) ![picture](http://127.0.0.1:1/p.png)
"""


def upload(page, content):
    page.locator("#archive").set_input_files({"name": "a.zip", "mimeType": "", "buffer": content})


def test_a_new_skill_appears_by_itself_and_none_of_its_markup_runs(visit, world):
    world.skill("first", {})
    page = visit()
    world.write("home/.jineng/skills/h/SKILL.md", f"---\ndescription: <b onclick=x>Steps: bold</b>\n---\n{HOSTILE}")
    sees(page, "Errors: 0. Warnings: 1.")
    look(page, "library")
    page.get_by_text("<b onclick=x>").click()
    expect(page.locator("article")).to_contain_text("<script>window.ran = 1</script>")
    assert page.locator("article :is(script, img, a)").count() == 0 and page.evaluate("window.ran") is None


def test_errors_come_first_and_long_lists_are_paged_with_no_repeats(visit, world):
    for number in range(250):
        world.write(f"home/.jineng/skills/terraform-{number}/SKILL.md", "---\ndescription: Plans: a site\n---\n")
    world.write("home/.jineng/skills/zz-torn/SKILL.md", "\0")
    page = visit()
    page.get_by_text("Errors: 1. Warnings: 250.").click()
    problems = page.locator("details")
    expect(problems.locator("p").first).to_contain_text("zz-torn")
    sees(problems, "50 of 251 are shown.")
    page.get_by_role("searchbox").fill("terra")
    expect(page.locator("#total")).to_have_text("250")
    page.get_by_role("button", name="Show more").last.dblclick()
    expect(page.locator("a.card")).to_have_count(120)
    assert len(set(page.locator("a.card strong").all_inner_texts())) == 120
    page.get_by_role("searchbox").fill("茅台")
    expect(page.locator("a.card strong").first).to_have_text("stock-monitor")


def test_the_place_and_what_was_typed_survive_back_a_reload_of_skills_and_a_switch(visit, world):
    for number in range(90):
        world.skill(f"kiln-{number:02}", {"SKILL.md": "---\ndescription: Fires.\n---\n" + "Line.\n\n" * 200})
    page = visit()
    page.get_by_role("searchbox").fill("kiln")
    expect(page.locator("#total")).to_have_text("90")
    click(page, "Show more")
    last = page.get_by_text("kiln-89")
    last.click()
    expect(page.locator("article")).to_be_visible()
    assert page.evaluate("scrollY") == 0
    field(page, "Command").fill("half a comm")
    world.skill("kiln-89", {"SKILL.md": "---\ndescription: Fires anew.\n---\n"})
    sees(page, "Fires anew.")
    expect(field(page, "Command")).to_be_focused()
    click(page, "Dark")
    click(page, "中文")
    expect(field(page, "命令")).to_have_value("half a comm")
    page.go_back()
    expect(last).to_be_in_viewport()
    expect(page.get_by_role("searchbox")).to_have_value("kiln")


def test_a_disabled_skill_is_listed_and_can_be_enabled_again(visit, world):
    page = visit("skill/camera")
    click(page, "Disable")
    sees(page, "`camera` is disabled.")
    assert "camera" not in [skill["name"] for skill in world.json("list")["skills"]]
    click(page, "Library")
    page.locator("a.card", has_text="disabled").click()
    click(page, "Enable")
    sees(page, "Taking a photo")


def test_a_skills_page_follows_its_files_its_grants_and_its_end(visit, world):
    world.skill("kiln", {"notes.txt": "cone 6"}, "permissions: [storage]")
    page = visit("skill/kiln")
    click(page, "notes.txt")
    sees(page, "cone 6")
    world.skill("kiln", {"notes.txt": "cone 10", "new.txt": ""}, "permissions: [storage]")
    world.run("grant", "kiln", "storage")
    sees(page, "cone 10")
    expect(control(page, "new.txt")).to_be_visible()
    expect(control(page, "Revoke")).to_be_visible()
    shutil.rmtree(world.root / "home/.jineng/skills/kiln")
    sees(page, "No skill is named `kiln`")
    assert "jineng search" not in page.inner_text("main")


def test_whatever_is_cut_or_cannot_be_shown_says_so(visit, world):
    many = {f"many/{number}.txt": "" for number in range(600)}
    world.skill("kiln", {"a-long.txt": "窑" * 200_001, "a-picture.bin": "\0\1", **many})
    page = visit("skill/kiln")
    expect(page.get_by_text("30 of 60")).to_be_visible()
    click(page, "a-long.txt")
    sees(page, "Only the first 200,000 characters")
    click(page, "a-picture.bin")
    sees(page, "This is not UTF-8 text.")


def test_the_cost_is_that_of_a_load_and_a_built_in_shows_its_own_access(visit):
    page = visit("skill/stock-monitor")
    sees(page, "with no grant: finance_api, chart_generate, storage")
    shown = page.locator("[data-cost='When it is loaded']")
    expect(shown).not_to_have_text("…")
    tokens = [
        page.request.post("/v1/context", data={"budget": 0, "active_skill_names": names}).json()["tokens"]
        for names in (["stock-monitor"], [])
    ]
    assert abs(int(shown.inner_text()) - (tokens[0] - tokens[1])) < 5
    look(page, "skill")


def test_run_is_not_offered_where_it_would_be_refused(visit, world):
    world.skill("for-models", {"SKILL.rhai": "1"}, "user-invocable: false")
    world.skill("needy", {"SKILL.rhai": "1"}, "requires: {bins: [no-such-program]}")
    page = visit()
    for name, cause in [("for-models", "is for models only"), ("needy", "no-such-program")]:
        page.goto(f"/#/skill/{name}")
        sees(page.locator("section", has=page.get_by_role("heading", name="Run")), cause)
        expect(page.get_by_role("button", name="Run", exact=True)).to_have_count(0)
        assert "--as" not in page.inner_text("main")


def test_a_double_click_grants_and_does_not_revoke(visit, world):
    world.skill("kiln", {}, "permissions: [storage, notify]")
    page = visit("skill/kiln")
    control(page, "Grant").dblclick(delay=250)
    expect(control(page, "Revoke")).to_be_visible()
    assert world.json("grant", "kiln")["granted"] == ["notify"]


def test_an_upload_says_what_it_dropped_replaced_or_left_disabled(visit, world):
    world.config("disabled = ['tally']")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for folder in ("a/tally", "b/tally", "camera"):
            files.writestr(
                f"{folder}/SKILL.md", f"---\nname: {folder.split('/')[-1]}\ndescription: In {folder}.\n---\n"
            )
    page = visit()
    upload(page, archive.getvalue())
    for warning in ("b/tally was left out", "tally is disabled", "camera replaces the built-in"):
        sees(page, warning)
    upload(page, b"no archive")
    expect(page.locator(".notice.error")).to_be_visible()


def test_an_open_file_follows_a_rollback(visit):
    page = visit()
    for revision, script in enumerate(['"old"', '"new"'], 1):
        upload(page, package("tally", script))
        sees(page, f"Stored: tally #{revision}")
    page.goto("/#/skill/tally")
    click(page, "SKILL.rhai")
    sees(page, '"new"')
    click(page, "Use")
    sees(page, '"old"')


def test_the_playground_leads_to_a_shell_that_keeps_its_folder_and_clears_its_input(visit):
    page = visit("playground")
    field(page, "A request").fill("45岁男性买重疾险，保费多少？")
    click(page, "Route")
    click(page, "Load")
    expect(page.locator("pre")).to_contain_text('<skill_content name="rag-knowledge-explorer">')
    look(page, "playground")
    click(page, "rag-knowledge-explorer")
    for command in ("cd 寿险", "ls"):
        field(page, "Command").fill(command)
        field(page, "Command").press("Enter")
        expect(field(page, "Command")).to_have_value("")
    expect(page.locator("#screen")).to_contain_text("青松终身寿险")


def test_an_admin_installs_a_skills_packages(visit, world, index):
    world.skill("tides", {"go.py": "import tidecalc; print(tidecalc.VERSION)"})
    page = visit("skill/tides")
    sees(page, "go.py imports tidecalc")
    click(page, "Install these packages")
    expect(page.get_by_text("installed", exact=True)).to_be_visible()
    assert world.run("exec", "tides", "go.py", "--allow", "exec").stdout == "2.0\n"
