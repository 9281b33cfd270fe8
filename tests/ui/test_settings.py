"""config.toml, help, the command palette and the themes."""

import pytest

from tests.ui.support import monitoring
from thinktui.core import ThinktuiError
from thinktui.machines.local import LocalMachine
from thinktui.settings.commands import COMMANDS
from thinktui.settings.config import Config
from thinktui.ui.app import ThinktuiApp
from thinktui.ui.handlers import HANDLERS

pytestmark = pytest.mark.anyio


def configure(spool, text):
    spool.create()
    spool.config.write_text(text, encoding="utf-8", newline="")


def test_every_action_has_a_handler():
    assert HANDLERS.keys() | {"search", "filter", "reply", "rename"} == COMMANDS.keys()


async def test_help_has_every_action(spool):
    async with monitoring(spool, size=(160, 45)) as user:
        await user.press("?")
        await user.sees(*(command.title for command in COMMANDS.values()))


async def test_the_palette_runs_actions_and_leaves_out_cursor_keys(spool):
    async with monitoring(spool) as user:
        await user.press("ctrl+p", *"page")
        await user.sees("Switch between page and outline", without="Page down")
        await user.press("ctrl+u", *"open or leave", "enter")
        await user.sees("The trash is empty")


@pytest.mark.parametrize("opening", ["T", "ctrl+p", "e", "?"])
@pytest.mark.parametrize("keys", [["pagedown"] * 3 + ["escape"], ["down", "enter", "enter"], ["escape", "escape"]])
async def test_keys_that_outrun_a_dialog_do_no_harm(agent, spool, opening, keys):
    agent.step(1)
    async with monitoring(spool, size=(80, 24)) as user:
        user.type_ahead(opening, *keys, "escape", "escape", "t")
        await user.sees("The trash is empty")
        assert user.app.return_code is None


async def test_keys_can_be_rebound_and_the_theme_is_remembered(agent, spool):
    agent.step(1)
    configure(spool, '\ufeff# mine\r\n[keys]\r\nclear = ["d", "f2"]\r\n')
    async with monitoring(spool) as user:
        await user.press("c", "T", *"nord", "escape")
        assert (user.app.theme, Config(LocalMachine(spool.root)).theme) == ("thinktui-dark", None)
        await user.press("T", *"gruvbox")
        await user.sees("gruvbox", without="nord")
        await user.press("enter")
        await user.sees("d Clear")
        await user.press("d")
        await user.sees("Cleared; u undoes it")
    assert "# mine" in spool.config.read_text(encoding="utf-8")
    assert ThinktuiApp(LocalMachine(spool.root)).theme == "gruvbox"


async def test_an_unknown_action_gets_a_notice_and_the_rest_still_holds(agent, spool):
    agent.step(1)
    configure(spool, '[keys]\nwrap = "W"\nclaer = "d"\nclear = "D"\n')
    async with monitoring(spool, size=(200, 40)) as user:
        await user.sees("'wrap' under [keys] is not an action", "Did you mean 'clear'?", "D Clear")


async def test_a_users_key_displaces_a_default(agent, spool):
    agent.step(1)
    configure(spool, '[keys]\nhelp = "f"\nclear = "k"\nreply = "x"\n')
    async with monitoring(spool) as user:
        await user.press("f")
        await user.sees("Page down")
        assert user.app.monitor.following
    keys = Config(LocalMachine(spool.root)).keys
    # The trash has no reply, so its own `x` stays.
    assert [keys[name] for name in ("follow", "up", "withdraw", "purge")] == [(), ("up",), (), ("x",)]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('[keys]\nclear = "d"\nquit = "d"', "'d' is bound to both clear and quit"),
        ('[keys]\nclear = "control-d"', "not a key"),
        ("[keys]\nclear = 4", "not a key"),
        ('theme = "sepia"', "unknown theme"),
        ('colour = "red"', "unknown setting"),
        ("[keys", "line 1|end of document"),
        ("alerts = false", "must be a table"),
        ("[alerts]\nsound = true", "unknown setting 'sound'"),
        ('[alerts]\nbell = "no"', "true or false"),
        ('[alerts]\non = ["finished"]', "unknown occasion 'finished'.*done"),
        ("[alerts]\ncommand = [1]", "list of words"),
        ('[alerts]\ncommand = "say \'hi"', "no closing quotation"),
    ],
)
def test_a_bad_config_is_explained(spool, config, words):
    configure(spool, config)
    with pytest.raises(ThinktuiError, match=f"config.toml: .*({words})"):
        ThinktuiApp(LocalMachine(spool.root))


def test_an_alert_command_may_be_one_string(spool, home):
    configure(spool, '[alerts]\non = "done"\ncommand = "~/ring \'two words\'"')
    alerts = Config(LocalMachine(spool.root)).alerts
    assert (alerts.on, alerts.command) == (("done",), (f"{home}/ring", "two words"))
