"""Runs the camera skill on ffmpeg's test picture, and app-control on an X server that the test starts."""

import os
import subprocess
from pathlib import Path

import pytest
from conftest import eventually

TEXT = '-it\'s "$(quoted)" 100% 你好'


def size_of(image):
    command = ["ffprobe", "-v", "error", "-show_entries", "stream=codec_name,width,height", "-of", "csv=p=0", image]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def test_a_photo_needs_its_grant_and_is_a_real_picture(world):
    world.config("[camera]\nformat = 'lavfi'\ninput = 'testsrc2=size=320x240:rate=30'\n")
    assert "jineng grant camera camera" in world.json("run", "camera")["error"]["hint"]
    world.run("grant", "camera", "camera")
    photo = world.json("run", "camera")["output"]["path"]
    assert size_of(photo) == "mjpeg,320,240" and Path(photo).stat().st_mode & 0o077 == 0
    assert size_of(world.json("run", "camera", "--arg=format=png")["output"]["path"]) == "png,320,240"
    assert "there is no camera 1" in world.json("run", "camera", "--arg=device_index=1")["error"]["message"]


def test_a_camera_that_is_missing_fails_and_leaves_no_picture(world):
    world.config(f"[camera]\nformat = 'v4l2'\ninput = '{world.root}/absent'\n")
    outcome = world.json("run", "camera", "--allow", "camera")
    assert "No such file" in outcome["error"]["message"] and not list(world.root.rglob("photo-*"))


@pytest.fixture
def desktop(world, monkeypatch):
    """Starts a desktop with two terminals. Each writes what is typed into it to a file named after its title."""
    reader, writer = os.pipe()
    started = [subprocess.Popen(["Xvfb", "-displayfd", str(writer), "-nolisten", "tcp"], pass_fds=[writer])]
    os.close(writer)

    def windows():
        return subprocess.run(["wmctrl", "-l"], capture_output=True, text=True)

    try:
        with os.fdopen(reader) as display:
            monkeypatch.setenv("DISPLAY", f":{display.readline().strip()}")
        monkeypatch.setenv("LC_ALL", "C.UTF-8")
        monkeypatch.delenv("XDG_SESSION_TYPE", raising=False)
        started.append(subprocess.Popen(["openbox"]))
        eventually(lambda: subprocess.run(["wmctrl", "-m"], capture_output=True).returncode == 0)
        for title in ("Notes 备忘", "Mail"):
            # xterm publishes a title in UTF-8 only if the program in it sets the title.
            terminal = ["xterm", "-u8", "-e", "sh", "-c", r'printf "\033]2;%s\007" "$0"; cat > "$0"', title]
            started.append(subprocess.Popen(terminal, cwd=world.project))
            eventually(lambda title=title: title in windows().stdout and (world.project / title).exists())
        yield lambda allowed, **arguments: world.json(
            "run", "app-control", "--allow", allowed, *(f"--arg={name}={value}" for name, value in arguments.items())
        )
    finally:
        for process in reversed(started):
            process.terminate()
            process.wait()


def test_text_and_keys_reach_the_named_window_intact_and_no_other(world, desktop):
    assert desktop("desktop.control", action="type", app="备忘", text="wrong")["ok"]
    assert desktop("desktop.control", action="press_key", app="notes", key="Ctrl+U")["ok"]
    assert desktop("desktop.control", action="activate", app="Mail")["ok"]
    assert desktop("desktop.control", action="type", app="notes", text=TEXT)["ok"]
    assert desktop("desktop.control", action="press_key", app="notes", key="enter")["ok"]
    eventually(lambda: (world.project / "Notes 备忘").read_text("utf-8").endswith("\n"))
    assert [(world.project / name).read_text("utf-8") for name in ("Notes 备忘", "Mail")] == [TEXT + "\n", ""]


def test_nothing_is_sent_to_an_unclear_window_with_an_unknown_key_or_without_the_grant(desktop):
    for allowed, arguments, words in [
        ("desktop.read", {"action": "type", "app": "Mail", "text": "x"}, "`desktop.control`"),
        ("desktop.control", {"action": "list_apps"}, "`desktop.read`"),
        ("desktop.control", {"action": "type", "text": "x"}, "`app` is missing"),
        ("desktop.control", {"action": "type", "app": "xterm", "text": "x"}, "may be 0x"),
        ("desktop.control", {"action": "press_key", "app": "Mail", "key": "entre"}, "is not a key"),
    ]:
        message = desktop(allowed, **arguments)["error"]["message"]
        assert words in message and "备忘" not in message


def test_windows_are_listed_and_pictured(desktop):
    windows = desktop("desktop.read")["output"]["windows"]
    assert [(window["app"], window["title"]) for window in windows] == [("XTerm", "Notes 备忘"), ("XTerm", "Mail")]
    screen = size_of(desktop("desktop.read", action="screenshot")["output"]["path"])
    window = size_of(desktop("desktop.read", action="screenshot", app=windows[1]["id"])["output"]["path"])
    assert screen.startswith("png,") and int(window.split(",")[1]) < int(screen.split(",")[1])
