"""Tests the dashboard's forms, results, runs and schedules in Chromium."""

import datetime
import zoneinfo

import pytest
from browser import NARROW, click, control, field, look, sees
from loopback import Service
from playwright.sync_api import expect

CHART = 'call_tool("chart_generate", #{title: "窑温", data: #{labels: ["一", "二"], values: [900, 1220]}});'
PARAMETERS = """parameters:
  required: [symbol]
  properties:
    symbol: {type: string, pattern: "^[0-9]+$"}
    days: {enum: [7, 30], default: 7}
    limit: {type: integer, maximum: 9}
    send: {type: boolean, default: true}
    api_key: {type: string}
    channel: {type: string}
"""


@pytest.fixture
def quotes(world):
    reply = {"rc": 0, "data": {"f43": 1600.0, "f58": "贵州茅台", "f86": 1772434800, "f170": -4.2}}
    with Service(lambda *_: (200, reply)) as service:
        endpoints = "".join(f"{name} = '{service.url}'\n" for name in ("eastmoney", "tencent", "yahoo"))
        world.config(f"[endpoints]\n{endpoints}")
        yield


def test_a_chosen_holdings_file_gives_a_table_with_its_warnings_first(visit, quotes):
    page = visit("skill/portfolio-advisor")
    holdings = "代码,数量,成本价\n600519,100,1500\nCASH,900,\n".encode()
    with page.expect_file_chooser() as chooser:
        click(page, "Choose a file")
    chooser.value.set_files({"name": "我的持仓.csv", "mimeType": "", "buffer": holdings})
    expect(field(page, "path")).not_to_have_value("")
    click(page, "Run")
    sees(page, "An admin can grant it under Permissions")
    assert "jineng grant" not in page.inner_text("main")
    click(page, "Grant")
    expect(control(page, "Revoke")).to_be_visible()
    click(page, "Run")
    result = page.locator(".result")
    expect(result.get_by_role("cell", name="160,000.00")).to_be_visible()
    assert result.inner_text().split("\n\n")[:2] == ["warnings: 1", "⚠ left out: CASH: it is cash, and not a security"]
    look(page, "result")


def test_any_output_is_readable_and_its_verdict_and_chart_are_in_sight(visit, world):
    output = '#{about: "a\\nb", rows: [#{cone: 6}, #{cone: 10}], verdict: "danger"}'
    world.skill("chart", {"SKILL.rhai": CHART + output})
    world.run("grant", "chart", "storage")
    page = visit("skill/chart")
    click(page, "Run")
    result = page.locator(".result")
    expect(result.locator(".notice.error")).to_have_text("⚠ verdict: danger")
    expect(result.locator(".badge")).to_have_text("warnings: 1")
    expect(result.get_by_role("cell")).to_have_text(["6", "10"])
    assert result.locator(".text").inner_text() == "a\nb"
    expect(result.get_by_alt_text("Image")).not_to_have_js_property("naturalWidth", 0)


def test_a_form_has_choices_switches_defaults_and_errors_beside_their_fields(visit, world):
    world.skill("kiln", {"SKILL.rhai": "`${type_of(days)} ${days} ${send} ${symbol}`"}, PARAMETERS)
    page = visit("skill/kiln")

    def error_of(label):
        click(page, "Run" if label.isascii() else "运行")
        return page.locator("label", has=field(page, label)).get_by_role("alert")

    expect(field(page, "days")).to_have_value("7")
    expect(error_of("symbol")).to_have_text("This is required.")
    field(page, "symbol").fill("x")
    expect(error_of("symbol")).to_contain_text("does not match")
    field(page, "symbol").fill("000858")
    field(page, "limit").fill("10")
    click(page, "中文")
    expect(error_of("最多条数")).to_have_text("不能大于 9。")
    field(page, "最多条数").fill("")
    field(page, "天数").select_option("30")
    page.get_by_role("switch").uncheck()
    click(page, "运行")
    sees(page, "i64 30 false 000858")


def test_a_runs_page_has_its_arguments_its_schedule_and_the_start_of_a_long_output(visit, world):
    script = CHART + "let rows = []; for n in 0..9000 { rows.push(#{n: n}); } #{rows: rows}"
    world.skill("kiln", {"SKILL.rhai": script}, PARAMETERS)
    world.run("grant", "kiln", "storage")
    world.run("schedule", "add", "kiln", "--every", "1d", "--arg=symbol=858", "--arg=api_key=hunter2-key")
    page = visit("schedules")
    click(page, "Run now")
    sees(page, "too long to record whole")
    expect(page.get_by_role("cell", name="49", exact=True)).to_be_visible()
    expect(page.locator("section", has=page.get_by_role("heading", name="Arguments"))).to_contain_text("858")
    assert "hunter2" not in page.content()
    look(page, "run")
    click(page, "schedule 1")
    sees(page, "every 1d")


def test_runs_are_filtered_by_result_skill_and_day(visit, world):
    world.config("[run]\nkeep_runs = 60")
    world.skill("tick", {"SKILL.rhai": 'if ctx.fail == "yes" { throw "asked to"; } 1'})
    world.run("run", "tick", "--arg=fail=yes")
    page = visit("runs")
    for _ in range(70):
        page.request.post("/v1/skills/tick/run")
    rows = page.locator("tbody tr")
    control(page, "Show more").dblclick()
    expect(rows).to_have_count(61)
    field(page, "Result").select_option("failed")
    expect(rows).to_have_count(1)
    sees(rows, "Asked to")
    look(page, "runs")
    today = datetime.datetime.now(zoneinfo.ZoneInfo("Asia/Shanghai")).date()
    field(page, "To").fill(str(today - datetime.timedelta(days=2)))
    sees(page, "No run matches.")
    field(page, "To").fill(str(today))
    field(page, "Skill").fill("tick")
    expect(rows).to_have_count(1)
    page.reload()
    expect(field(page, "Result")).to_have_value("false")


def test_a_schedule_is_added_once_edited_paused_and_removed_after_a_question(visit, world):
    world.config("[notify.ops]\nkind = 'webhook'\nurl = 'http://127.0.0.1:1/'")
    world.skill("kiln", {"SKILL.rhai": "api_key.len()"}, PARAMETERS)
    world.run("schedule", "add", "camera", "--every", "1d")
    page = visit("skill/kiln")
    click(page, "Schedule it")
    field(page, "symbol").fill("858")
    field(page, "api key").fill("hunter2-key")
    field(page, "Interval").fill("often")
    click(page, "Add")
    expect(page.locator("label", has=field(page, "Interval"))).to_contain_text("`often` is not an interval")
    field(page, "When").select_option("Monday to Friday")
    field(page, "Time of day").fill("08:05")
    field(page, "Failure notice").select_option("ops")
    look(page, "schedule-form")
    control(page, "Add").dblclick()
    card = page.locator(".schedule", has_text="kiln")
    sees(card, "5 8 * * 1-5 (Asia/Shanghai)")
    click(card, "Edit")
    field(page, "days").select_option("30")
    field(page, "Time zone").fill("UTC")
    click(page, "Save")
    control(card, "Pause").dblclick(delay=250)
    expect(card.locator(".badge")).to_have_text("paused")
    [_, plan] = world.json("schedule", "list")["schedules"]
    assert (plan["tz"], plan["notify"], plan["args"]["days"], plan["paused"]) == ("UTC", "ops", 30, True)
    assert world.json("schedule", "run", "2")["output"] == len("hunter2-key")
    answers = ["dismiss", "accept"]
    page.on("dialog", lambda dialog: getattr(dialog, answers.pop(0))())
    click(page, "Remove")
    expect(page.locator(".schedule")).to_have_count(2)
    control(page, "Remove").dblclick(delay=250)
    expect(page.locator(".schedule")).to_have_count(1)
    assert [left["skill"] for left in world.json("schedule", "list")["schedules"]] == ["kiln"]


def test_a_skill_with_no_script_is_scheduled_with_a_prompt(visit, world):
    page = visit("schedule/new")
    field(page, "Skill").fill("rag-knowledge-explorer")
    field(page, "Prompt").fill("列出所有产品")
    field(page, "Interval").fill("1d")
    click(page, "Add")
    sees(page, "there is no model")
    assert world.json("schedule", "list")["schedules"][0]["prompt"] == "列出所有产品"


def test_a_schedule_that_lacks_a_grant_or_a_channel_or_hangs_is_not_ok_even_on_a_phone(visit, world):
    quiet = 'if false { message(#{channel: ctx.channel, message: "hot"}); }'
    for name, script in [("ungranted", quiet), ("misdirected", quiet), ("hanging", "sleep(100)"), ("fine", "1")]:
        world.skill(name, {"SKILL.rhai": script})
        world.run("schedule", "add", name, "--every", "1s", *["--arg=channel=slack"] * (name == "misdirected"))
    world.run("grant", "misdirected", "notify")
    world.config("[notify.webhook]\nurl = 'http://127.0.0.1:1/'")
    page = visit("schedules")
    expect(page.locator(".schedule .badge")).to_have_text(["needs attention"] * 2 + ["running for too long", "ok"])
    sees(page, "has not been granted notify")
    sees(page, "No channel is named slack")
    look(page, "schedules")
    page.set_viewport_size(NARROW)
    remove = control(page, "Remove").bounding_box()
    assert remove["x"] + remove["width"] < NARROW["width"] and control(page, "ungranted").bounding_box()["height"] < 30
    click(page.locator(".schedule").last, "Its runs")
    expect(page.locator("tbody tr").first).to_contain_text("schedule 4")


NESTED = """parameters:
  properties:
    db:
      type: object
      required: [tls]
      properties: {host: {type: string}, password: {type: string}, tls: {type: boolean}}
    note: {type: string}
    prefix: {type: string, default: "Re:"}
    tags: {type: array, items: {type: string}}
    wei: {anyOf: [{type: integer}, {type: "null"}]}
    cones: {type: array, items: {type: integer}}
"""


def test_arguments_and_results_arrive_exactly(visit, world):
    script = "#{wei: wei + 2, prefix: `[${prefix}]`, tls: db.tls, grid: [[1, 2], [3]], warnings: 0}"
    world.skill("kiln", {"SKILL.rhai": script}, NESTED)
    page = visit("skill/kiln")
    for label, text in {"wei": "1234567890123456789", "prefix": "", "db · host": "a", "cones": "6,x"}.items():
        field(page, label).fill(text)
    click(page, "Run")
    error = page.locator("label", has=field(page, "cones")).get_by_role("alert")
    expect(error).to_contain_text('`cones.1` is not of type "integer"')
    assert "properties" not in error.inner_text()
    field(page, "cones").fill("")
    click(page, "Run")
    expect(page.locator(".result dd")).to_have_text(["[1,2][3]", "[]", "no", "1234567890123456791"])
    expect(page.locator(".result .badge")).to_have_text("ok")


def test_a_text_loses_no_line_and_no_cell(visit, world):
    script = '#{text: "⚠ hot\\n⚠ full\\nCones:\\n| a | b |\\n|---|---|\\n| 1 | 2", warnings: ["hot"]}'
    world.skill("kiln", {"SKILL.rhai": script})
    world.run("schedule", "add", "kiln", "--every", "1d")
    page = visit("schedules")
    click(page, "Run now")
    expect(page.locator(".result .text")).to_have_text(["⚠ full Cones:"])
    expect(page.locator(".result td")).to_have_text(["1", "2"])
    click(page, "Schedules")
    expect(page.locator(".schedule .badge")).to_have_text("warnings: 1")
    control(page, "Pause").press("Enter")
    expect(control(page, "Resume")).to_be_visible()
    assert page.evaluate("document.activeElement.closest('.schedule') !== null")


def test_editing_a_schedule_changes_only_what_was_typed(visit, world):
    world.skill("kiln", {"SKILL.rhai": "db.password.len()"}, NESTED)
    db = {"host": "a", "password": "hunter2-key", "tls": True, "extra": 1}
    args = {"db": db, "note": "one\ntwo\n", "tags": ["a,b", "c"], "wei": 2**60 + 1, "count": 5}
    page = visit("schedules")
    page.request.post("/v1/schedules", data={"skill": "kiln", "every": "5d", "args": args})
    page.goto("/#/schedule/1")
    field(page, "db · host").fill("b")
    field(page, "Value 1").fill("9")
    expect(field(page, "note")).to_have_value("one\ntwo\n")
    expect(field(page, "tags")).to_have_value('["a,b","c"]')
    world.run("schedule", "edit", "1", "--every", "9h", "--arg=prefix=new")
    expect(field(page, "Interval")).to_have_value("9h")
    click(page, "Save")
    sees(page, "every 9h")
    [plan] = world.json("schedule", "list")["schedules"]
    assert plan["args"] == args | {"db": db | {"host": "b", "password": "[redacted]"}, "count": 9, "prefix": "new"}
    assert world.json("schedule", "run", "1")["output"] == len("hunter2-key")


def test_a_run_in_progress_is_not_started_again_after_a_visit_to_another_page(visit, world):
    world.skill("slow", {"SKILL.rhai": "sleep(100)"})
    page = visit("skill/100%")
    sees(page, "100%")
    page.goto("/#/skill/slow")
    click(page, "Run")
    click(page, "Runs")
    page.go_back()
    expect(page.locator("form", has=control(page, "Run"))).to_have_attribute("aria-busy", "true")
