"""Reads documents that LibreOffice and Chromium wrote, and compares them with the text that went into them."""

import os
import shutil
import subprocess

import pytest

HEADER = "| 计划 | 年龄 | 10年交 男 | 10年交 女 | 20年交 男 | 20年交 女 |"
ROWS = [
    [plan, age, *(1000 * step + 37 * age + offset for offset in (911, 702, 433, 254))]
    for step, plan in enumerate("甲乙丙丁戊己庚辛", 1)
    for age in range(20, 60, 5)
]
TABLE = [HEADER, *("| " + " | ".join(map(str, row)) + " |" for row in ROWS)]
ENGLISH = [
    f"Firing {number} began at {number + 4} in the morning and reached {900 + 7 * number} degrees by noon. The damper "
    "stayed half open until the cones bent, and then the burners were turned down so that the glaze could settle. "
    + "Nobody opened the door before the next evening, because a cold draught would have cracked the larger bowls. "
    * (number % 3 + 1)
    + "The log was signed."
    for number in range(1, 25)
]
CHINESE = [
    f"第{number}次烧窑从清晨开始，到中午时温度已经升到{900 + 7 * number}度。"
    + "烟道的闸板一直半开着，直到测温锥弯下来，才把火调小。"
    + "第二天傍晚以前谁也不能开门，因为冷风会让大件的碗盘开裂，一个月的工夫就白费了。" * (number % 3 + 1)
    for number in range(1, 31)
]


def page(body, style=""):
    return f'<!doctype html><meta charset="utf-8"><style>{style}</style><body>{body}'


def rate_table(border):
    rows = ""
    for plan, age, *fees in ROWS:
        label = f"<td rowspan=8>{plan}" if age == 20 else ""
        rows += f"<tr>{label}<td>{age}" + "".join(f"<td align=right>{fee}" for fee in fees)
    head = (
        "<tr><th rowspan=2>计划<th rowspan=2>年龄<th colspan=2>10年交<th colspan=2>20年交<tr><th>男<th>女<th>男<th>女"
    )
    return f'<table border={border} width="100%" cellspacing=0 cellpadding=4><thead>{head}</thead>{rows}</table>'


def prose(paragraphs):
    return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    """Returns a function that has LibreOffice open a text as `source`, and save it as `target`."""
    profile = tmp_path_factory.mktemp("office").as_uri()

    def save(text, source, target, opener=None):
        source.write_text(text, "utf-8")
        command = ["soffice", f"-env:UserInstallation={profile}", "--headless", "--convert-to", target]
        flags = [f"--infilter={opener}"] if opener else []
        subprocess.run([*command, *flags, source.name], cwd=source.parent, check=True, capture_output=True, timeout=300)
        source.unlink()
        return source.with_suffix(f".{target}")

    return save


def printed(html, folder):
    """Prints a page to PDF with Chromium, which adds a date and a page number to each page."""
    (folder / "page.html").write_text(html, "utf-8")
    flags = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [shutil.which("chromium"), *flags, f"--user-data-dir={folder}/.profile", "--print-to-pdf=page.pdf"]
    subprocess.run([*command, "page.html"], cwd=folder, check=True, capture_output=True, timeout=300)
    return folder / "page.pdf"


def shell(world, file, command):
    ran = world.run("sh", "--root", file.parent, "--raw", "--timeout", "100", "-c", f"{command} {file.name}")
    assert (ran.returncode, ran.stderr) == (0, "")
    return [line for line in ran.stdout.splitlines() if line and not line.startswith(("<!--", "|-"))]


@pytest.mark.parametrize("target", ["xlsx", "xls", "docx", "pdf"])
def test_a_rate_table_from_libreoffice_keeps_each_number_under_its_headers(world, office, target):
    opener = "calc_HTML_WebQuery" if target.startswith("xls") else "HTML (StarWriter)"
    file = office(page(rate_table(border=1)), world.project / "rates.html", target, opener)
    assert [line for line in shell(world, file, "cat") if not line.startswith("#")] == TABLE
    query = "sql \"select [20年交 女] fee from t where 计划 = '庚' and 年龄 = 45\""
    assert shell(world, file, query) == ["fee", str(7000 + 37 * 45 + 254)]


@pytest.mark.parametrize("size", ["A4", "A4 landscape"])
def test_a_rate_table_that_chromium_prints_on_several_pages_is_one_table(world, size):
    style = f"@page {{ size: {size} }} table {{ border-collapse: collapse }}"
    file = printed(page(rate_table(border=1), style), world.project)
    assert shell(world, file, "cat") == TABLE
    assert shell(world, file, "sql 'select count(distinct place) > 1 many from t'") == ["many", "1"]


def test_a_table_without_lines_is_found_by_its_alignment(world):
    rows = [
        ["Kiln", "Highest cone", "Fee for a shelf"],
        *([f"Gas kiln {n}", 5 + n, f"{9 * n}.50"] for n in range(1, 7)),
    ]
    table = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows)
    file = printed(page(f'{prose(ENGLISH[:1])}<table width="80%">{table}</table>{prose(ENGLISH[1:2])}'), world.project)
    cells = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    assert shell(world, file, "cat") == [ENGLISH[0], *cells, ENGLISH[1]]


@pytest.mark.parametrize("paragraphs", [ENGLISH, CHINESE], ids=["English", "Chinese"])
@pytest.mark.parametrize("style", ["", "text-align: justify", "columns: 2; column-gap: 2em; text-align: justify"])
def test_prose_from_chromium_keeps_its_paragraphs_and_grows_no_tables(world, paragraphs, style):
    file = printed(page(prose(paragraphs), f"body {{ {style} }}"), world.project)
    lines = shell(world, file, "cat")
    assert "".join(lines).replace(" ", "") == "".join(paragraphs).replace(" ", "")
    # If a page ends with a sentence, nothing shows whether its paragraph goes on.
    assert all(line.endswith((".", "。")) for line in lines) and len(set(paragraphs) - set(lines)) <= 2


@pytest.mark.parametrize("target", ["docx", "pdf"])
def test_prose_from_libreoffice_keeps_its_headings_and_paragraphs(world, office, target):
    body = f"<h1>Kiln log</h1>{prose(ENGLISH)}<h1>烧窑记录</h1>{prose(CHINESE)}"
    file = office(page(body), world.project / "log.html", target, "HTML (StarWriter)")
    # LibreOffice leaves a gap between Chinese characters and digits, which can be read as a space.
    lines = [line if line.isascii() else line.replace(" ", "") for line in shell(world, file, "cat")]
    assert lines == ["# Kiln log", *ENGLISH, "#烧窑记录", *CHINESE]


def test_a_slide_from_libreoffice_keeps_its_table_and_notes(world, office):
    def frame(kind, top, content):
        place = f'svg:x="2cm" svg:y="{top}cm" svg:width="20cm" svg:height="3cm"'
        return f'<draw:frame presentation:class="{kind}" presentation:style-name="s" {place}>{content}</draw:frame>'

    def box(text):
        return f"<draw:text-box><text:p>{text}</text:p></draw:text-box>"

    def row(*cells):
        return "<table:table-row>{}</table:table-row>".format(
            "".join(f"<table:table-cell><text:p>{cell}</text:p></table:table-cell>" for cell in cells)
        )

    table = f"<table:table>{'<table:table-column/>' * 2}{row('Kiln', 'Fee')}{row('Gas', 12)}</table:table>"
    notes = f"<presentation:notes>{frame('notes', 9, box('Guests pay double.'))}</presentation:notes>"
    spaces = {name: name for name in ("office", "style", "text", "table", "presentation")}
    spaces |= {"draw": "drawing", "svg": "svg-compatible"}
    names = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in spaces.items())
    deck = (
        f'<?xml version="1.0"?><office:document {names} office:version="1.2" '
        'office:mimetype="application/vnd.oasis.opendocument.presentation"><office:automatic-styles>'
        '<style:style style:name="s" style:family="presentation"/></office:automatic-styles>'
        "<office:body><office:presentation>"
        f"<draw:page>{frame('title', 1, box('Fees'))}{frame('table', 5, table)}{notes}</draw:page>"
        "</office:presentation></office:body></office:document>"
    )
    file = office(deck, world.project / "deck.fodp", "pptx")
    text = "\n".join(shell(world, file, "cat"))
    assert "Fees" in text and "| Kiln | Fee |\n| Gas | 12 |" in text and text.endswith("Guests pay double.")
    assert shell(world, file, "search guests")[0].endswith("[slide 1]")
