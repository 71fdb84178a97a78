"""Tests signing in, chat, agents, tokens and usage in Chromium, also behind nginx with TLS."""

import socket
import subprocess
import threading

import pytest
from browser import click, control, field, look, sees
from conftest import REPOSITORY, Server, eventually
from playwright.sync_api import expect


def say(page, text):
    field(page, "Your message").fill(text)
    field(page, "Your message").press("Enter")


def test_a_wrong_token_is_called_that_and_signing_out_ends_the_visit(visit):
    page = visit("runs")
    assert page.url.endswith("/#/runs") and page.evaluate("document.cookie") == ""
    click(page, "Sign out")
    expect(page.get_by_role("alert")).to_be_hidden()
    field(page, "Token").fill("wrong")
    page.get_by_role("button").click()
    expect(page.get_by_role("alert")).to_contain_text("That token is wrong")
    assert page.request.get("/v1/me").status == 401 and "wrong" not in page.url


def test_a_chat_streams_and_shows_its_calls_and_sources(visit, world, model):
    world.config(model.config)
    may_go_on = threading.Event()
    look_up = ("shell", {"skill": "rag-knowledge-explorer", "command": "grep '^| 45 ' 寿险/青松终身寿险/rates.md"})
    table = "\n\n| 年龄 | 保费 |\n|---|---|\n| 45 | **812** |\n\n<img src=x onerror='window.ran = 1'>"
    model.replies = [[look_up], ["查到了。", may_go_on, table], ["不客气。", threading.Event()]]
    page = visit("chat")
    say(page, "45岁男性买寿险，保费多少")
    sees(page, "→ shell rag-knowledge-explorer grep")
    sees(page, "查到了。")
    may_go_on.set()
    expect(page.locator(".reply td strong")).to_have_text("812")
    with page.expect_download() as download:
        click(page, "寿险/青松终身寿险/rates.md")
    assert "男性" in download.value.path().read_text("utf-8") and page.evaluate("window.ran") is None
    look(page, "chat")
    say(page, "谢谢")
    sees(page, "不客气。")
    assert "查到了" in model.requests[-1]["messages"][2]["content"]
    click(page, "Stop")
    sees(page, "The answer was stopped.")
    eventually(model.was_left.is_set)
    model.replies = [["好的。"]]
    say(page, "继续")
    sees(page, "好的。")
    assert [message["content"] for message in model.requests[-1]["messages"][-3:]] == ["谢谢", "不客气。", "继续"]


def test_a_lost_connection_is_called_that_and_the_request_can_be_sent_again(visit, world, model):
    world.config(model.config)
    page = visit("chat")
    fates = [lambda socket: socket.close(), lambda socket: socket.connect_to_server()]
    page.route_web_socket("**/dashboard/api/chat", lambda socket: fates.pop(0)(socket))
    page.reload()
    say(page, "hello")
    sees(page, "The server did not answer.")
    model.replies = [["你好。"]]
    click(page, "Try again")
    sees(page, "你好。")
    expect(page.locator(".request")).to_have_count(1)


def test_only_an_admin_is_asked_for_approval(visit, world, model):
    world.config(model.config)
    world.skill("kiln", {"SKILL.rhai": 'call_tool("storage", #{action: "list"}); "fired"'})
    page = visit("chat")
    for answer, told in [("Deny", "permission_denied"), ("Allow once", "fired")]:
        model.replies = [[("run_skill", {"skill": "kiln"})], [f"After {answer}."]]
        say(page, "/kiln")
        sees(page, "`kiln` needs the `storage` permission")
        look(page, "approval")
        click(page, answer)
        sees(page, f"After {answer}.")
        assert told in model.requests[-1]["messages"][-1]["content"]
    assert world.json("grant", "kiln")["granted"] == []
    model.replies = [[("run_skill", {"skill": "kiln"})], ["Not asked."]]
    other = visit("chat", token=world.json("token", "add", "app", "--scope", "run")["token"])
    say(other, "/kiln")
    sees(other, "Not asked.")
    sees(other, "✗ run_skill")
    expect(control(other, "Access")).to_have_count(0)


def test_an_agent_and_its_token_are_made_and_used(visit, world):
    page = visit("access")
    page.on("dialog", lambda dialog: dialog.accept())
    field(page, "Agent's name").fill("desk")
    click(page, "Create the agent")
    sees(page, "Add at least one skill.")
    for name, shown in [("nosuch", "No skill is named"), ("camera", "camera ×"), ("stock_monitor", "stock-monitor ×")]:
        field(page, "Skill").fill(name)
        field(page, "Skill").press("Enter")
        sees(page, shown)
    field(page, "Instructions").fill("请用中文回答。")
    click(page, "Create the agent")
    field(page, "Token's name").fill("helpdesk")
    field(page, "Agent").select_option("desk")
    control(page, "Issue a token").dblclick()
    guest = visit(token=page.locator("#secret").inner_text())
    expect(guest.locator("a.card strong")).to_have_text(["camera", "stock-monitor"])
    look(page, "access")
    click(page, "Edit")
    click(page, "camera ×")
    click(page, "Save")
    expect(guest.locator("a.card strong")).to_have_text(["stock-monitor"])
    assert world.json("agent", "list")["agents"][0]["instructions"] == "请用中文回答。"
    click(page, "Revoke")
    expect(field(guest, "Token")).to_be_visible()
    expect(page.locator("#secret")).to_have_count(0)


def test_usage_shows_loads_and_the_requests_that_found_nothing(visit, world):
    world.run("load", "camera")
    world.run("search", "zebra stripes")
    page = visit("usage")
    expect(page.locator("tbody tr").first).to_contain_text("camera1")
    sees(page, "zebra stripes")
    look(page, "usage")


def test_errors_are_in_chinese_too(visit):
    page = visit("skill/camera")
    click(page, "中文")
    click(page, "运行")
    expect(page.locator(".notice.error")).to_have_text(
        "camera 还没有获得 `camera` 权限。管理员可以在技能页面的“权限”一栏授权。"
    )
    page.goto("/#/run/99")
    sees(page, "没有这条运行记录。")


@pytest.fixture
def proxy(world, model, serve):
    """Puts nginx, with the `location` from deploy/, in front of a server, and returns its address."""
    world.config(model.config)
    upstream = serve().url
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    certificate = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
    subprocess.run(certificate.split(), cwd=world.root, check=True, capture_output=True)
    location = (REPOSITORY / "deploy/nginx.conf").read_text().replace("http://127.0.0.1:7411", upstream)
    scratch = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    tls = f"listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;"
    settings = "daemon off; master_process off; pid nginx.pid; events {}"
    world.write("nginx.conf", f"{settings} http {{ access_log off; {scratch} server {{ {tls}\n{location}}} }}")
    nginx = subprocess.Popen(["/usr/sbin/nginx", "-p", world.root, "-e", "stderr", "-c", "nginx.conf"])
    eventually((world.root / "nginx.pid").exists)
    yield f"https://127.0.0.1:{port}/"
    nginx.terminate()
    nginx.wait()


def test_sign_in_the_live_socket_and_chat_work_behind_a_tls_proxy(visit, proxy, world, model):
    page = visit(url=proxy, token=Server.TOKEN)
    [cookie] = page.context.cookies()
    assert cookie["secure"] and cookie["httpOnly"]
    with page.expect_websocket() as opened:
        page.reload()
    assert opened.value.url.startswith("wss://")
    expect(page.locator("#live")).to_have_class("good")
    with opened.value.expect_event("framereceived", lambda frame: '"run"' in frame):
        page.request.post("/v1/skills/camera/run")
    model.replies = [["你好。"]]
    click(page, "Chat")
    say(page, "hello")
    sees(page, "你好。")
    click(page, "Sign out")
    expect(field(page, "Token")).to_be_visible()
