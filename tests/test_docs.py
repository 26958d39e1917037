"""The manual's samples run and print what it shows, its links lead somewhere, its API is whole.

A page's blocks run in order, in an empty folder:

- `python` blocks make one script. One that starts with `# NAME.py` is saved as that file instead.
- `sh` blocks hold `rootn` and `pytest` commands, which exit with 0 or say `# exits with N`.
- A `text` block has lines that the block before it prints. `...` stands for what is left out.
"""

import ast
import re
import shlex
import shutil
import subprocess
import sys
from glob import glob
from inspect import ismodule
from pathlib import Path
from pkgutil import resolve_name

import pytest

import rootn
from rootn.cli.main import main
from rootn.estimators import adapters

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.rglob("*.md"))]
GLMNET = DOCS / "how-to" / "glmnet.md"
#: `.ci/run` runs these itself.
CI_COMMANDS = {line.removesuffix(" || exit") for line in (ROOT / ".ci/run").read_text().split("\n")}


def text(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    """The language of each block, its content, and the number of lines above that."""
    fences = re.finditer(r"^```(\w*)\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)
    return [(fence[1], fence[2], fence.string.count("\n", 0, fence.start(2))) for fence in fences]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def run_command(line, capture):
    """In this process, since starting Python would take longer than most samples do."""
    command, _, file = line.partition(" > ")
    words = shlex.split(command, comments=True)
    program, *arguments = [name for word in words for name in glob(word) or [word]]
    status = {"rootn": main, "pytest": pytest.main}[program](arguments)
    printed = capture.readouterr()
    stated = re.search(r"# exits with (\d+)", line)
    assert status == (int(stated[1]) if stated else 0), f"{line}\n{printed.out}{printed.err}"
    if file:
        Path(file).write_text(printed.out, encoding="utf-8")
    return printed.out


def assert_printed(shown, printed):
    """The figures in evidence vary with a machine's speed and rounding, so only its words count."""
    evidence = shown.startswith(("HOLDS", "FAILS", "UNDECIDED"))

    def plain(line):
        line = " ".join(line.split())
        return re.sub(r"\S*\d\S*( \S*\d\S*)*", "#", line) if evidence else line

    lines = map(plain, printed.splitlines())
    for line in shown.splitlines():
        if line.strip() not in ("", "..."):
            pattern = ".*".join(re.escape(plain(piece)) for piece in line.split("..."))
            assert any(re.fullmatch(pattern, got) for got in lines), f"{line}\nis not in\n{printed}"


def run_samples(page, capture):
    script, printed = {"__name__": "__main__"}, ""
    for language, content, above in blocks(page):
        if language == "text":
            assert_printed(content, printed)
        elif language == "sh":
            lines = [line for line in content.splitlines() if line not in CI_COMMANDS]
            printed = "".join(run_command(line, capture) for line in lines)
        elif file := re.match(r"# (\w+\.py)\n", content):
            Path(file[1]).write_text(content, encoding="utf-8")
        else:
            exec(compile("\n" * above + content, page, "exec"), script)
            printed = capture.readouterr().out


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    # For speed, `rootn verify` starts no workers, and a solver gets the shortest search.
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.setitem(rootn.check_solver.__kwdefaults__, "budget", 0)
    yield tmp_path
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


@pytest.mark.filterwarnings("default::RuntimeWarning:statsmodels")
@each([page for page in PAGES if blocks(page) and page != GLMNET])
def test_samples_run(page, empty_folder, capfd):
    run_samples(page, capfd)


def test_the_recipe_for_glmnet_holds_and_would_catch_a_wrong_lambda(empty_folder, capfd):
    probe = ["Rscript", "-e", 'find.package("glmnet")']
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs Rscript on PATH, with glmnet")
    run_samples(GLMNET, capfd)
    wrong = text(GLMNET).replace("[falling] / 2", "[falling]").replace("with_glmnet", "doubled")
    Path("wrong.md").write_text(wrong, encoding="utf-8")
    with pytest.raises(AssertionError, match="behaves like c·λ with c = 2"):
        run_samples(Path("wrong.md"), capfd)


@pytest.mark.parametrize(
    ("sample", "shown"),
    [
        ("python\nprint(0.25)", "0.26"),
        ("python\nprint('a'); print('b')", "b\na"),
        ("python\nimport rootn; print(rootn.check_inequality(2, 1))", "HOLDS  inequality"),
        ("sh\nrootn report missing.json", "..."),
        ("sh\nrootn report missing.json  # exits with 1", "..."),
    ],
)
def test_a_false_sample_is_caught(sample, shown, empty_folder, capfd):
    page = Path("false.md")
    page.write_text(f"```{sample}\n```\n\n```text\n{shown}\n```\n")
    with pytest.raises(AssertionError):
        run_samples(page, capfd)


def links(page):
    """Each file that the page links to, with any heading in it."""
    prose = re.sub(r"```.*?```|`[^`]*`", "", text(page), flags=re.DOTALL)
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    return [((page.parent / file).resolve() if file else page, heading) for file, heading in found]


@each(PAGES)
def test_links_lead_somewhere(page):
    for target, heading in links(page):
        assert target.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", text(target).lower(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    assert {page.resolve() for page in PAGES} <= {target for target, _ in links(readme)}


def test_the_readme_starts_with_the_two_commands_that_ci_runs():
    commands = blocks(ROOT / "README.md")[0][1].splitlines()
    assert len(commands) == 2
    assert set(commands) <= CI_COMMANDS


def listed_names():
    """The full names in the first column of the API's tables, whose headings are modules."""
    sections = re.findall(
        r"^## `(.*?)`\n(.*?)(?=^## |\Z)", text(DOCS / "reference/api.md"), re.M | re.S
    )
    return {
        f"{module}.{name}"
        for module, table in sections
        for cell in re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)
        for name in re.findall(r"`(.*?)`", cell)
    }


def used_names(page):
    """The full names that a page's samples import from rootn, or take from its modules."""
    code = "".join(content for language, content, _ in blocks(page) if language == "python")
    nodes, imported = list(ast.walk(ast.parse(code))), {"rootn": "rootn"}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "rootn":
            imported |= {alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    modules = {key for key, name in imported.items() if ismodule(resolve_name(name))}
    return {name for key, name in imported.items() if key not in modules} | {
        f"{imported[node.value.id]}.{node.attr}"
        for node in nodes
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in modules
    }


def test_the_api_has_every_public_name_and_every_name_that_the_manual_uses():
    modules = rootn, rootn.designs, rootn.estimators, adapters
    public = {f"{module.__name__}.{name}" for module in modules for name in module.__all__}
    used = {name for page in PAGES for name in used_names(page)}
    assert {"rootn.reports.serial.save", "rootn.claims.paper.counter_model"} <= used
    assert (public | used) - listed_names() == set()


def test_every_name_in_the_api_exists():
    for name in listed_names():
        resolve_name(name)
