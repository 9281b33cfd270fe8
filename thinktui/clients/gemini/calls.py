"""Its tools, their results, and the user's words. Hooks and the transcript give them in nearly the same shapes."""

import re

from thinktui.clients.calls import answers_in, categories, likeness_of, read_call
from thinktui.clients.events import UNFINISHED, Call, Ended
from thinktui.clients.payloads import exit_code, member, parsed, text
from thinktui.clients.wrappers import is_our_reply, without_wrappers

_CATEGORIES = categories(
    shell="run_shell_command",
    edit="replace write_file",
    read="read_file read_many_files",
    search="grep_search search_file_content glob list_directory",
    web="web_fetch google_web_search",
    plan="write_todos enter_plan_mode exit_plan_mode",
    question="ask_user",
    agent="invoke_agent",
)


def users_words(prompt: str) -> str:
    words = without_wrappers(prompt).partition("--- Content from referenced files ---")[0]
    return "" if is_our_reply(words) else words.partition("<hook_context>")[0].rstrip()


def call_of(name: str, arguments: object, call_id: str) -> Call:
    call, stable = read_call(name, arguments, call_id, _CATEGORIES), arguments
    if isinstance(arguments, dict):
        # While a call runs, it adds `context` to a search that finds little, and may make a path absolute.
        stable = {key: value for key, value in arguments.items() if key != "context"}
        stable["file_path"] = re.split(r"[/\\]", text(arguments, "file_path"))[-1]
    call.likeness = likeness_of(name, stable)
    return call


def result_of(call: Call, output: str, error: str, shown: object) -> Ended:
    code, is_cut_short = None, False
    output = output.partition("\n\n<hook_context>")[0]
    output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if call.category == "shell":
        if output.startswith("Command was cancelled by user"):
            return Ended(call, "unknown", output)
        output = output.removeprefix("Output: ").rsplit("\nProcess Group PGID: ", 1)[0]
        ending = re.search(r"(?:\n(?:Exit Code|Signal|Background PIDs): [^\n]*)*\Z", output[-300:])
        trailer = ending[0] if ending else ""
        code = exit_code(trailer, "Exit Code: ")
        has_a_signal = bool(re.search(r"Signal: [^(0]", trailer))
        is_cut_short = has_a_signal or output.startswith("Command was automatically cancelled")
    if call.asks:
        output = answers_in(parsed(output)) or output
    if code or is_cut_short or error:
        ended = Ended(call, "failed", error or output, exit_code=code or None)
    else:
        ended = Ended(call, "ok", output)
    if member(call.arguments, "is_background"):
        ended.status = UNFINISHED
    if isinstance(member(shown, "newContent"), str):
        for edit in call.edits:
            is_new = member(shown, "isNewFile") is True or member(shown, "originalContent") is None
            edit.kind = "add" if is_new else ""
            edit.before, edit.after, edit.may_lack_cr = text(shown, "originalContent"), text(shown, "newContent"), True
    return ended
