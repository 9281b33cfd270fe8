"""A value that is masked in one field is masked in all, however its file is reached."""

import json
import sys

import pytest

from tests.hooks.support import ClaudeCode, outline
from tests.support import files_of, run_here
from tests.transcripts import ClaudeCodeFile
from tests.ui.support import monitoring

X = "Zq8vN3kLp0Xw7RtY4m"


def holds(spool, secret=X):
    return any(secret.encode() in content for content in files_of(spool).values())


@pytest.mark.parametrize("secret", [X, "swordfish", 'a"b\\c1234567'])
@pytest.mark.parametrize("told_by", ["hooks", "transcript"])
def test_an_edit_that_replaces_only_the_value_is_masked(told_by, secret, shop, spool):
    (path := shop / "settings.py").write_text("DEBUG = 1\nAPI_KEY = 'changeme'\n")
    edit = {"file_path": str(path), "old_string": "changeme", "new_string": secret}
    if told_by == "hooks":
        (agent := ClaudeCode(shop)).prompt()
        agent.before(agent.call(edit, "Edit"))
    else:
        (saved := ClaudeCodeFile(shop)).prompt("Set the key.")
        saved.call(edit, "Edit")
        run_here("sync")
    assert "settings.py" in run_here("show", "last") and not holds(spool, secret[-7:])


@pytest.mark.parametrize(("new", "is_kept"), [(X, False), ("parse_html5_document", True)])
def test_a_lone_value_is_masked_if_it_looks_random_and_the_file_cannot_tell(new, is_kept, shop, spool):
    (saved := ClaudeCodeFile(shop)).prompt("Set the key.")
    saved.call({"file_path": str(shop / "gone.py"), "old_string": "changeme", "new_string": new}, "Edit")
    run_here("sync")
    assert holds(spool, new) == is_kept


@pytest.mark.parametrize(
    ("call", "tool", "output"),
    [
        (f"cat > .env <<EOF\nPORT=80\nSHOP_SIGNER={X}\nEOF", None, ""),
        (f"echo 'SHOP_SIGNER={X}'>>.env", None, ""),
        (f"printf 'A=1\\nSHOP_SIGNER={X}\\n' | tee -a config/.env.local", None, ""),
        (f"sed -i 's/^SHOP_SIGNER=.*/SHOP_SIGNER={X}/' .env", None, ""),
        ("cat .env.production.local", None, f"SHOP_SIGNER={X}"),
        ("head .env*", None, f"export SHOP_SIGNER = '{X}'"),
        ("printenv | sort", None, f"SHOP_SIGNER={X}"),
        ("git diff", None, f"--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n+SHOP_SIGNER={X}"),
        ("grep -rn SIGNER .", None, f"./a.py:1:SIGNER = 1\n./.env:3:SHOP_SIGNER={X}"),
        ({"file_path": "/shop/my-app.env"}, "Read", f"SHOP_SIGNER={X}"),
        ({"file_path": "/shop/.env"}, "Read", f"MAPS=https://maps.example/v1?zoom=2&k={X}"),
        ({"pattern": "SIGNER"}, "Grep", f"deploy/.env:3:SHOP_SIGNER={X}"),
        ({"pattern": "SIGNER", "glob": ".env*"}, "Grep", f"SHOP_SIGNER={X}"),
        ({"url": f"https://maps.example/v1?key={X}"}, "WebFetch", ""),
        (f"API_KEY={X} ./deploy", None, f"signing with {X}"),
        (f"./deploy {X}", None, f"DB_PASSWORD={X}"),
    ],
)
def test_a_secret_is_masked_however_it_is_reached(call, tool, output, shop, spool):
    (agent := ClaudeCode(shop)).prompt()
    agent.after(agent.call(call, tool), output)
    assert len(outline()) == 2 and not holds(spool)


def test_the_values_beside_a_secret_stay(shop, spool):
    (agent := ClaudeCode(shop)).prompt()
    commit = "9f2c1ab07de34455a1b2c3d4e5f60718293a4b5c"
    agent.run("grep -rn = .", f".env:1:SHOP_SIGNER={X}\n.env:2:REGION=eu-west-1\nlock.py:1:REV={commit}")
    agent.run("echo process.env.REV; make", f"BUILD={commit}x")
    agent.run("login --password password", "Wrong password")
    assert all(holds(spool, kept) for kept in ("eu-west-1", f"REV={commit}", f"BUILD={commit}x", "Wrong password"))


def test_a_secret_stays_masked_in_later_calls_and_words_and_nothing_is_stored_twice(shop, spool):
    agent, saved = ClaudeCode(shop), ClaudeCodeFile(shop)
    agent.prompt()
    saved.prompt("Fix the total.")
    call = agent.call("cat .env")
    agent.after(call, f"SHOP_SIGNER={X}")
    saved.result(saved.call("cat .env", call_id=call["tool_use_id"]), f"SHOP_SIGNER={X}")
    agent.run(f"./sign {X}")
    agent.stop(f"It signs with {X}.")
    saved.finish(f"It signs with {X}.")
    run_here("sync")
    assert outline()[-2:] == [("action", "Bash ./sign [masked]"), ("said", "It signs with [masked].")]
    assert len(outline()) == 4 and not holds(spool)


@pytest.mark.parametrize("form", ["json", "md", "html"])
def test_an_export_masks_a_secret_in_every_thought(form, agent):
    agent.chain(f"I see {X} in the log.", f"It is DB_PASSWORD={X}")
    assert X not in run_here("export", "job", "--format", form)


@pytest.mark.anyio
async def test_an_alert_is_masked(spool, agent, home):
    code = "import os, sys; open('told', 'w').write(sys.stdin.read() + os.environ['THINKTUI_ALERT_TITLE'] + '.')"
    spool.create()
    spool.config.write_text(f'[alerts]\non = ["done"]\ncommand = {json.dumps([sys.executable, "-c", code])}\n')
    async with monitoring(spool) as user:
        agent.step(1, f"Use DB_PASSWORD={X}", total=2, session_id="default")
        await user.sees("Use DB_PASSWORD")
        agent.step(2, f"Used DB_PASSWORD={X}", total=2, session_id="default")
        await user.until(lambda: (home / "told").exists() and (home / "told").read_text().endswith("."))
    assert "DB_PASSWORD=[masked]" in (home / "told").read_text() and X[:6] not in (home / "told").read_text()
