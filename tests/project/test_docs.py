"""Every code block in the docs runs. A page's blocks run in order, in one empty folder.

```python                    is executed; a page's blocks share their names
```toml                      is loaded and rendered
```toml title="a.toml"       is first written to that file, as is any block with a title
```sh                        each `passwright` and `pytest` line must exit 0, or as its `# exits N` says
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
# The viewer waits for a person, and a scheduler's address is the reader's own. Both have tests of their own.
NEEDS_A_READER = re.compile(r"passwright view|--scheduler")

PRELUDE = """
import glob as _glob, subprocess as _subprocess, sys as _sys, pathlib as _pathlib

def _write(name, text):
    _pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
    _pathlib.Path(name).write_text(text, encoding="utf-8")

def _render(name):
    import passwright
    plugins = [path for path in _pathlib.Path().glob("*.py") if "passwright_passes()" in path.read_text("utf-8")]
    with passwright.Renderer() as renderer:
        assert renderer.render(*passwright.load(name, plugins=plugins)).pixels.size

def _command(words, status):
    words = [match for word in words for match in sorted(_glob.glob(word)) or [word]]
    result = _subprocess.run([_sys.executable, "-m", *words], capture_output=True, text=True)
    assert result.returncode == status, (words, result.stdout, result.stderr)
"""


def statements(page):
    """The page as one Python program."""
    text = page.read_text("utf-8")
    for block in BLOCK.finditer(text):
        language, title, body = block.groups()
        line = text.count("\n", 0, block.start()) + 1
        if title or language in ("toml", "python"):
            name = title or f"_blocks/line_{line}.py" if language == "python" else title or f"line_{line}.toml"
            yield f"_write({name!r}, {body!r})"
        if language == "python" and not title:
            yield f"exec(compile({body!r}, {name!r}, 'exec'))"
        elif language == "toml" and not name.endswith("pyproject.toml"):
            yield f"_render({name!r})"
        elif language == "sh":
            yield from commands(body)


def commands(body):
    for line in body.replace("\\\n", " ").splitlines():
        if line.startswith(("passwright ", "pytest")) and not NEEDS_A_READER.search(line):
            status = re.search(r"# exits (\d)", line)
            words = shlex.split(line.partition(" > ")[0], comments=True)
            yield f"_command({words!r}, {int(status[1]) if status else 0})"


@pytest.mark.parametrize("page", [page for page in PAGES if any(statements(page))], ids=lambda page: page.name)
def test_the_blocks_run(page, tmp_path):
    folder = tmp_path / "reader"
    shutil.copytree(ROOT / "examples", folder / "examples")
    program = tmp_path / "page.py"
    program.write_text("\n".join([PRELUDE, *statements(page)]), "utf-8")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    }
    result = subprocess.run([sys.executable, program], cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []
