"""The code keeps to the structure that docs/architecture.md describes."""

import re
import tomllib
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()
CRATES = re.findall(r"^\| `crates/(\w+)` \|", ARCHITECTURE, re.MULTILINE)
# A script calls tools and other skills, whose scripts do the same, so these modules of `action` count as one.
RECURSIVE = ["actor", "approver", "context", "host", "run", "script", "tool"]
SOURCES = [*sorted(ROOT.glob("crates/*/src")), ROOT / "src"]


def dependencies(crate):
    manifest = tomllib.loads((ROOT / "crates" / crate / "Cargo.toml").read_text())
    return {name.removeprefix("jineng-") for name in manifest["dependencies"] if name.startswith("jineng-")}


def code(path):
    """Returns a Rust file without its comments, strings and unit tests."""
    text = path.read_text().split("\n#[cfg(test)]\nmod tests")[0]
    return re.sub(r"""//.*|r(#+)".*?"\1|'\\?.'|"(?:\\[\s\S]|[^"\\])*\"""", "", text)


def expand(tree):
    """Turns `a::{b, c::{d, e}}` into the paths that it names."""
    tree = re.sub(r"\s+as\s+\w+|\s", "", tree)
    while inner := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        paths = ",".join(inner[1] + item for item in inner[2].split(",") if item)
        tree = tree[: inner.start()] + paths + tree[inner.end() :]
    return [tuple(path.removesuffix("::self").split("::")) for path in tree.split(",")]


def module_imports(source):
    """Returns the modules that each module of a crate imports from, following re-exports to the definition."""
    modules = {}
    for path in source.rglob("*.rs"):
        parts = path.relative_to(source).with_suffix("").parts
        if parts != ("main",):
            modules[parts[:-1] if parts[-1] in ("mod", "lib") else parts] = code(path)

    def absolute(module, path):
        if path[0] == "crate":
            return path[1:]
        if path[0] in ("self", "super"):
            ups = path.count("super")
            return module[: len(module) - ups] + path[max(ups, 1) :]
        return module + path if (*module, path[0]) in modules else None

    def uses(module, pattern):
        paths = (path for tree in re.findall(pattern, modules[module], re.MULTILINE) for path in expand(tree))
        return [found for path in paths if (found := absolute(module, path))]

    def definition(path):
        module = next(path[:length] for length in range(len(path), -1, -1) if path[:length] in modules)
        for source in uses(module, r"\buse ([^;]+);") if module != path else []:
            if source[-1] == path[len(module)] and source != path:
                return definition(source)
        return module

    # A `pub use` only passes a name on, so it is not a dependency.
    patterns = [r"^\s*use ([^;]+);", r"(?<!use )(?<!\(in )(?<!::)\b((?:crate|super)(?:::\w+)+)"]
    return {
        module: {definition(path) for pattern in patterns for path in uses(module, pattern)} - {module}
        for module in modules
    }


def test_each_crate_uses_only_those_listed_before_it():
    assert sorted(CRATES) == sorted(path.name for path in (ROOT / "crates").iterdir())
    for position, crate in enumerate(CRATES):
        assert dependencies(crate) <= set(CRATES[:position]), crate


def test_the_agent_reaches_skills_only_through_the_public_api():
    assert dependencies("agent") == {"api", "net", "text"}
    for path in (ROOT / "crates/agent/src").rglob("*.rs"):
        assert not re.search(r"Session::wrap|Error::(invalid|not_found|refused)\(", code(path)), "it is hidden"


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.parent.name)
def test_modules_do_not_import_each_other_in_a_cycle(source):
    imports = defaultdict(set)
    merge = RECURSIVE if source.parent.name == "action" else []
    for module, used in module_imports(source).items():
        node, *targets = (("run",) if name and name[0] in merge else name for name in [module, *used])
        imports[node] |= set(targets) - {node}
    assert source.parent.name in ("text", "net") or any(imports.values())
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" <- ".join("::".join(module) or "crate" for module in error.args[1]))


def test_each_type_name_has_one_meaning():
    defined = defaultdict(list)
    # A build has either model.rs or no_model.rs, never both.
    for path in (path for source in SOURCES for path in source.rglob("*.rs") if path.name != "no_model.rs"):
        for name in re.findall(r"^\s*(?:pub\S* )?(?:struct|enum|trait) (\w+)", code(path), re.MULTILINE):
            defined[name].append(str(path.relative_to(ROOT)))
    assert len(defined) > 300
    assert {name: paths for name, paths in defined.items() if len(paths) > 1 and name != "Error"} == {}


def test_every_path_in_the_architecture_page_exists():
    paths = re.findall(r"`((?:crates|src|tests|docs|examples|skills|fuzz)/[\w./-]*)`", ARCHITECTURE)
    assert len(paths) > 50
    assert [path for path in paths if not (ROOT / path).exists()] == []
