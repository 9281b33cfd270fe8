"""A client is one folder. This adds a made-up one to a copy of the package, and changes nothing else."""

import ast
import json
import shutil
import sqlite3
import time
from pathlib import Path

import pytest

import thinktui
import thinktui_server
from tests.hooks.support import answer_of, outline, start_hook
from tests.support import run
from thinktui import clients

PACKAGE = Path(thinktui.__file__).parent


class Abacus:
    def __init__(self, home, shop):
        (home / ".abacus").mkdir()
        self._folder, self._database = str(shop), sqlite3.connect(home / ".abacus/chats.db")
        self._database.execute("create table rows (chat, folder, at, kind, text)")

    def save(self, kind, text):
        with self._database:
            self._database.execute(
                "insert into rows values ('c1', ?, ?, ?, ?)", (self._folder, time.time(), kind, text)
            )

    def hook(self, event, text):
        payload = {"hook_event_name": event, "chat": "c1", "cwd": self._folder, "text": text, "id": f"call-{text}"}
        return answer_of(start_hook("abacus", data=json.dumps(payload).encode()))


@pytest.fixture
def abacus(tmp_path, home, shop, monkeypatch):
    copy = shutil.copytree(PACKAGE, tmp_path / "source/thinktui")
    shutil.copytree(Path(__file__).with_name("abacus"), copy / "clients/abacus")
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    return Abacus(home, shop)


def test_its_past_and_its_hooks_give_each_entry_once_and_a_reply_reaches_it(abacus):
    for kind, text in (("user", "before"), ("run", "ls"), ("answer", "Done.")):
        abacus.save(kind, text)
    abacus.hook("prompt", "after")
    abacus.save("user", "after")
    run("reply", "last", "Mind the tax.")
    assert "Mind the tax." in abacus.hook("before", "make")["say"]
    abacus.save("run", "make")
    abacus.hook("stop", "Built.")
    abacus.save("answer", "Built.")
    assert "abacus: found 1 transcript; stored 3 events" in run("sync")
    words = ["before", "run ls", "Done.", "after", "Mind the tax.", "run make", "Built."]
    assert [text for _, text in outline()] == words


def test_the_lists_and_the_help_follow_from_its_parts(abacus, home):
    assert "Added its hooks" in run("install", "abacus", "--hooks")
    assert set(json.loads((home / ".abacus/settings.json").read_text())["hooks"]) == {"prompt", "before", "stop"}
    assert "Abacus, Claude Code" in " ".join(run("help", "import").split())
    assert "answers need one of these" in run("install", "abacus", "--answers", status=2)


def test_nothing_outside_a_clients_package_has_its_name():
    """The demo plays real clients, and `legacy.py` describes what one of them stored."""
    names = {word for name, client in clients.every().items() for word in (name, client.title)}
    own = [PACKAGE / "clients" / name.replace("-", "_") for name in clients.every()]
    found = []
    for path in (*PACKAGE.rglob("*.py"), *Path(thinktui_server.__file__).parent.glob("*.py")):
        if path.parent not in (*own, PACKAGE / "demo") and path.name != "legacy.py":
            nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            found += [
                (path.name, node.value) for node in nodes if isinstance(node, ast.Constant) and node.value in names
            ]
    assert found == []
