"""The public Rust API, as rustdoc shows it, still has everything that a release had.

cargo-semver-checks does not follow re-exports from other crates, and nearly all of this API is re-exported. rustdoc's
pages do, so the items are read from those. `UPDATE_EXPECT=1` rewrites the snapshot of today's API.
"""

import html
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SNAPSHOT = ROOT / "tests/snapshots/public-api.txt"
# These traits are internal to the compiler, or documented as not being part of the API.
NOT_API = re.compile(r"impl(<.*?>)? (!\w+|Freeze|UnsafeUnpin|StructuralPartialEq|JsonSchema) for ")


def plain(markup):
    markup = re.sub(r"<summary.*?</summary>", "", markup, flags=re.DOTALL)
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup.replace("<div", " <div"))).split())
    return text.replace("( ", "(").replace(", )", ")").replace("]pub", "] pub")


def items_of(page):
    """Returns one line for a type, and one for each of its fields, variants, methods and trait implementations."""
    name = page.name.split(".")[1]
    text = page.read_text().split('id="blanket-implementations"')[0]
    declaration = plain(re.search(r'<pre class="rust item-decl">(.*?)</pre>', text, re.DOTALL)[1])
    header, _, body = declaration.partition(" {")
    lines = [re.sub(r"\(/\* private fields \*/\);| = .*", "", header)]
    if "non_exhaustive" not in header and body and "private fields" not in body:
        # Other programs can construct it or match on all of it, so even an addition would break them.
        lines.append(f"exactly {{{body}")
    inherent, *traits = re.split(r'<h2 id="(?:trait|synthetic)-implementations"', text)
    members = r'id="structfield\.[^>]*>.*?<code>(.*?)</code>|class="code-header">(.*?)</h[34]>'
    lines += [plain(field or other) for field, other in re.findall(members, inherent, re.DOTALL)]
    lines += [plain(header) for header in re.findall(r'<h3 class="code-header">(.*?)</h3>', "".join(traits), re.DOTALL)]
    # rustdoc writes `Self` only for a type that is defined in the crate itself.
    lines = [re.sub(r"\bSelf\b", name, line) for line in lines]
    return {f"{name}: {line}" for line in lines if not NOT_API.match(line) and not re.match(r"impl(?!.* for )", line)}


def items_in(docs):
    return sorted(item for page in docs.glob("*.*.html") for item in items_of(page))


@pytest.fixture(scope="module")
def items():
    docs = ROOT / "target/doc/jineng"
    shutil.rmtree(docs, ignore_errors=True)
    command = ["cargo", "doc", "--quiet", "--locked", "--no-deps", "--lib", "--no-default-features"]
    subprocess.run(command, cwd=ROOT, check=True, env={**os.environ, "RUSTDOCFLAGS": "-D warnings"})
    return items_in(docs)


def test_nothing_that_was_released_is_gone(items):
    released = (ROOT / "tests/fixtures/v1/public-api.txt").read_text().splitlines()
    assert len(released) > 300
    assert [item for item in released if item not in items] == []


def test_every_addition_is_deliberate(items):
    if os.environ.get("UPDATE_EXPECT"):
        SNAPSHOT.write_text("\n".join(items) + "\n")
    assert items == SNAPSHOT.read_text().splitlines()
