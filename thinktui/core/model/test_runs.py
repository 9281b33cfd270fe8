"""Tells whether a command ran tests, and how they went. A false `passed` is the worst answer, so doubt is `unknown`.

Agents pipe most runs through `tail` or `grep`, which hides the status. So the runner's own summary comes first.
The hooks use this module, so it needs only `re`.
"""

import re

from thinktui.core.model.shell import Program, programs_of

Verdict = dict[str, str | int | list[str]]
"""The `result`, and where they are known the counts of `passed` and `failed`, and the names of the `failing`."""


class _Runner:
    def __init__(self, command: str, summary: str, failure: str = "(?!)", *, has_one_summary: bool = True) -> None:
        self.command = command
        self.summary = summary
        """All the lines of a verdict, so that one from which a filter has taken a line does not count."""
        self.failure = failure
        """Any other line that only a failing run prints."""
        self.has_one_summary = has_one_summary
        """Otherwise a good summary can be followed by bad news."""


RUNNERS = {
    "pytest": _Runner(
        r"py\.?test",
        r"[= ]*(?:\d+ [a-z ]+, )*\d+ [a-z ]+ in [\d.]+ ?s(?:econds)?\b[ \d:()=]*$",
        r"(?:FAILED|ERROR) \S+\.py\b|!+ Interrupted: \d+ error|ImportError while loading conftest"
        r"|FAIL Required test coverage|ERROR: Coverage failure",
    ),
    "unittest": _Runner(
        r"unittest|(?:python[\d.]* )?(?:\S*/)?(?:manage\.py|django(?:-admin)?) test",
        r"Ran \d+ tests? in [\d.]+s\n+(?:OK|FAILED).*",
        r"FAILED \((?:failures|errors)=",
    ),
    "go test": _Runner(
        r"go(?: -C \S+)? test|gotestsum",
        r"ok +\t? *\S+\s+(?:[\d.]+s|\(cached\))(?! \[no tests).*|DONE \d+ tests.*",
        r"FAIL(?:$|\t| +\S+ +(?:[\d.]+s|\[))| *--- FAIL: |panic: test timed out",
        has_one_summary=False,
    ),
    "cargo test": _Runner(
        r"cargo(?: \+\S+)? (?:test|nextest run)",
        r"test result: \w+\. \d+ passed; \d+ failed| *Summary \[.*\] \d+ tests? run: .*",
        r"error: (?:(?:doc)?test (?:run )?failed|could not compile|\d+ targets? failed)|test \S+ \.\.\. FAILED",
        has_one_summary=False,
    ),
    "Jest": _Runner(
        r"jest|react-scripts test",
        r"(?=Test Suites: ).*\n(Tests: .*)",
        r"Test(?: Suite)?s: +\d+ failed| ?FAIL +\S+\.\w+|Jest: .*threshold.* not met",
    ),
    "Vitest": _Runner(
        r"vitest",
        r"(?= *Test Files ).*\n( *Tests .*)",
        r" *(?:Test Files|Tests) +\d+ failed| *Errors +\d+ error| ?FAIL +\S+|ERROR: Coverage for ",
    ),
    "Mocha": _Runner(
        r"_?mocha", r" *\d+ passing \(.*(?:\n *\d+ (?:pending|failing))*", r" *\d+ failing$", has_one_summary=False
    ),
    "node --test": _Runner(
        r"(?:node|tsx)(?: \S+)* --test",
        r"[#ℹ] pass \d+\n[#ℹ] fail \d+",
        r"[#ℹ] (?:fail|cancelled) [1-9]|✖ failing tests:",
    ),
    "bun test": _Runner(
        r"bun test",
        r" *\d+ pass\n(?: *\d+ (?:skip|todo|filtered out)\n)* *\d+ fail$",
        r"\(fail\) | *[1-9]\d* (?:fail|errors?)$",
    ),
    "Playwright": _Runner(
        r"playwright test",
        r"\n(?: +\d+ (?:failed|flaky|skipped|did not run)\n(?:    .*\n)*)* *\d+ passed \(\d.*|  \d+ failed$",
        r" *\d+ (?:failed|interrupted)$",
        has_one_summary=False,
    ),
    "RSpec": _Runner(r"rspec", r"\d+ examples?, \d+ failures?.*", r"rspec \./\S+:\d"),
    "ExUnit": _Runner(
        r"mix test",
        r"(?:\d+ (?:doctests?|propert\w+|tests?), )+\d+ failures?.*",
        r"== Compilation error|\d+ .* failures?, .*\b[1-9]\d* invalid",
        has_one_summary=False,
    ),
    "PHPUnit": _Runner(
        r"(?:php (?:\S*/)?)?(?:phpunit|pest|artisan test)",
        r"OK \(\d+ tests?, .*|Tests: \d+, Assertions: .*",
        r"(?:FAILURES|ERRORS)!",
    ),
    "dotnet test": _Runner(
        r"dotnet test",
        r"(?:Passed|Failed)! +- Failed: .*|Test summary: total: .*",
        r"Test Run Failed|Build FAILED|.*: error [A-Z]+\d+: ",
        has_one_summary=False,
    ),
    "Maven": _Runner(
        r"mvnw?(?: \S+)* (?:test|verify)",
        r"Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+$",
        r"BUILD FAILURE|Failed to execute goal ",
        has_one_summary=False,
    ),
    "Gradle": _Runner(
        r"gradlew?(?: \S+)* (?:\S*:)?(?:test\w*|\w+Test|check)",
        r"\d+ tests? completed, \d+ failed.*|BUILD SUCCESSFUL",
        r"BUILD FAILED",
    ),
    "deno test": _Runner(r"deno test", r"(?:ok|FAILED) \| \d+ passed.* \| \d+ failed.*", r"error: Test failed"),
    "ctest": _Runner(r"ctest", r"\d+% tests passed(?:, \d+ tests? failed)? out of \d+", r"The following tests FAILED"),
}

# A pattern is compiled only for a command that has one of these.
_CUES = ("test", "jest", "mocha", "rspec", "pest", "phpunit", "mvn", "gradle")
_CUES_OF_OTHERS = ("spec", "ava", "tap", "bats", "karma", "cypress", "jasmine", "behave", "cucumber", "prove")
_CUES_OF_TASKS = (
    "make",
    "npm",
    "yarn",
    "bun ",
    "mise",
    "just ",
    "task ",
    "turbo",
    "tox",
    "nox",
    "rake",
    "composer",
    ".sh",
)
# These run whatever a project has set up, which may be tests whatever it is called.
_TASK = (
    r"(?:make|npm|pnpm|yarn|bun run|mise|just|task|turbo|nx|rake|composer|deno task|tox|nox"
    r"|(?:(?:ba)?sh )?\S+\.sh)(?: |$)"
)
_NAMED_TEST = (
    r"^(?!\S+\.sh).*[ :/_-](?:tests?|e2e|vitest|jest)(?:$|[ :_-])|\b(?:run[_-])?tests?\.sh|^(?:tox|nox|npm t)$"
)
# Their output is not known, so at best their result is `unknown`.
_OTHER_RUNNER = (
    r"(?:(?:swift|zig(?: build)?|dart|flutter|bazel|sbt|stack|cabal|forge|ng|rails|lein|meson|dune|gleam|hatch|rye|helm"
    r"|terraform|xcodebuild(?: \S+)*) test|ava|tap|bats|karma start|cypress run|jasmine|behave|cucumber(?:-js)?|prove"
    r"|nose2|nosetests|(?:python[\d.]*|node|bun|ruby|tsx|php)(?: -\S+)* (?:\S*/)?(?:test_\w+|[\w.-]+[._-](?:test|spec)|"
    r"(?:run_?)?tests?)\.\w+)(?: |$)"
)
_BY_ITS_SCRIPT = r"^(?:node|bun)(?: -\S+)* \S*?(?:\b|_)(mocha|jest|vitest|playwright)\b\S*"
_MANAGES_PACKAGES = r"\S+ (?:install|i|add|remove|uninstall|ls|list|view|info|why|tasks|pkg|use)\b"
_RUNS_NOTHING = (
    r" (?:--help|-h|--version|--collect-only|--co|--list\w*|-list|--no-run|--dry-run|--show-only"
    r"|-DskipTests|-x test)(?:[ =]|$)|^go test.* -c(?: |$)|^ctest.* -N|^make.* -n(?: |$)|^vitest list"
)
_TASK_FAILED = (
    r"g?make(?:\[\d+\])?: \*\*\* .*Error \d"
    r"|npm (?:ERR!|error) (?:Test failed|Lifecycle|code (?:ELIFECYCLE|1$))| ?ELIFECYCLE"
    r'|error: script ".*" exited with code 1$|error Command failed with exit code 1\.'
    r"|ERROR task failed|error: Recipe .* failed"
)
_GATE_FAILED = (
    r"(?m)^ *(?:[\w.-]+: FAIL code \d|evaluation failed :\(|ERROR: +[\w.-]+: commands failed|nox > .* failed)"
)
_CUT_SHORT = r"(?m)^!{3,} (?:_pytest\.outcomes\.Exit|KeyboardInterrupt|Interrupted)|^signal: (?:killed|interrupt)"
_NOTHING_DONE = (
    r"(?m):\w*[tT]est\w* (?:NO-SOURCE|SKIPPED|UP-TO-DATE)$|make: .* is up to date|Nothing to be done for"
    r"|Tests are skipped"
)
_GOOD_WORD = r"(?i)\b(?:pass(?:ed|ing)?|ok|success\w*|succeeded)\b|✓|✔"
_FAILING = r"(?m)^(?:(?:FAILED|ERROR) (\S+\.py\S*)|--- FAIL: (\w+)| ?FAIL +(\S+\.\w+)\b|test (\S+) \.\.\. FAILED)"
_MOST_NAMED = 20
_NEVER_RAN = (
    r"command not found|: not found$|No module named '?pytest|Missing script|No rule to make target|cd:.*[Nn]o such"
)
_NO_TESTS = r"no tests? (?:ran|to run|files|found|were found)|No tests? (?:files )?(?:were )?found|\b0 tests\b"
_TASKS_PREFIX = r"(?m)^(?:\[[\w:./-]+\]|[\w@/.-]+:test[\w:-]*:) "
_HARMLESS = ("cd", "source", ".", "export", "set", "echo", "pushd", "unset", "mkdir")
_READ_CHARACTERS = 200_000


def verdict_of(command: str, output: str, status: int | None, *, is_cut: bool = False) -> Verdict | None:
    """None if the command runs no tests. The status is None if it is not known, or if the command has not ended."""
    if not any(cue in command for cue in (*_CUES, *_CUES_OF_TASKS, *_CUES_OF_OTHERS)):
        return None
    programs = programs_of(command)
    candidates = [program for program in programs if not re.search(_RUNS_NOTHING, program.line)]
    direct = {program: name for program in candidates if (name := _runner_of(program))}
    others = (program for program in candidates if program not in direct)
    like_tasks = (program for program in others if re.match(_TASK, program.line) or _is_other_runner(program))
    tasks = [program for program in like_tasks if not re.match(_MANAGES_PACKAGES, program.line)]
    if not (direct or tasks):
        return None
    named_for_tests = [task for task in tasks if re.search(_NAMED_TEST, task.line) or _is_other_runner(task)]
    runs = [program for program in programs if program in (*direct, *named_for_tests)]
    is_cut = is_cut or len(output) > _READ_CHARACTERS or " truncated" in output
    output = re.sub(_TASKS_PREFIX, "", output[-_READ_CHARACTERS:])
    report = _Report(output, list(RUNNERS) if tasks else list(dict.fromkeys(direct.values())))
    if not runs and not report.is_of_tests:
        return None
    first = programs.index((runs or tasks)[0])
    after = programs[first + 1 :]
    may_hide = is_cut or any(
        _may_hide_a_failure(program, output, is_piped=before.joint == "|")
        for before, program in zip(programs[first:], after, strict=False)
    )
    has_one_summary = not tasks and all(RUNNERS[name].has_one_summary for name in direct.values())
    is_whole = not may_hide or has_one_summary
    has_failed_a_gate = bool(tasks and re.search(_GATE_FAILED, output))
    if report.has_failure or has_failed_a_gate or (runs and _failed_itself(runs, programs, output, status)):
        result = "failed"
    elif (report.summaries and not report.ran_any) or re.search(_CUT_SHORT, output):
        result = "unknown"
    elif status == 0 and _status_tells(runs or tasks, programs):
        result = "passed" if report.ran_any or _ran_without_a_summary(output, set(direct.values())) else "unknown"
    else:
        has_ended = status in (None, 0, 1, 2) and all(run.joint != "&" for run in runs)
        has_every_summary = is_whole and report.summaries >= max(1, len(runs))
        result = "passed" if has_ended and has_every_summary else "unknown"
    is_shortened = may_hide or any(_lines_kept(program) <= output.count("\n") + 1 for program in after)
    verdict: Verdict = {"result": result}
    if result != "unknown":
        verdict.update(report.counts)
    if result == "failed":
        verdict.update(_failures_in(output, report.counts.get("failed"), is_shortened=is_shortened))
    return verdict


def runs_tests(program: Program) -> bool:
    if _runner_of(program) or _is_other_runner(program):
        return True
    return bool(re.match(_TASK, program.line) and re.search(_NAMED_TEST, program.line))


def _is_other_runner(program: Program) -> bool:
    return any(cue in program.line for cue in ("test", *_CUES_OF_OTHERS)) and bool(
        re.match(_OTHER_RUNNER, program.line)
    )


def _ran_without_a_summary(output: str, runners: set[str]) -> bool:
    """The status was 0. Some runners have another where they find no tests, and the rest must say something."""
    if re.search(_NO_TESTS, output) or re.search(_NOTHING_DONE, output):
        return False
    fails_without_tests = bool(runners) and runners <= {"pytest", "Jest", "Vitest", "Mocha", "Playwright", "bun test"}
    return fails_without_tests or bool(re.search(_GOOD_WORD, output))


def _failures_in(output: str, counted: int | None, *, is_shortened: bool) -> Verdict:
    """Their names, if those are all there, and their number where no summary gives it."""
    names = list(dict.fromkeys("".join(groups)[:200] for groups in re.findall(_FAILING, output)))
    facts: Verdict = {}
    if counted is None and not is_shortened and (failed := len(re.findall("(?m)^--- FAIL: ", output))):
        facts["failed"] = failed
    are_all = len(names) == counted or not is_shortened
    if are_all and 0 < len(names) <= _MOST_NAMED:
        facts["failing"] = names
    return facts


class _Report:
    """What the summaries in some output add up to."""

    def __init__(self, output: str, names: list[str]) -> None:
        self.summaries = 0
        self.counts: dict[str, int] = {}
        self.has_failure = self.ran_any = self.is_of_tests = False
        seen, lines = set(), f"\n{output}"
        for name in names:
            runner = RUNNERS[name]
            # A search for a line break is far faster than one for `^`.
            has_failure = bool(re.search(f"(?m)\\n(?:{runner.failure})", lines))
            self.has_failure |= has_failure
            self.is_of_tests |= has_failure and name == "go test"
            for found in re.finditer(f"(?m)\\n({runner.summary})", lines):
                if found.end() not in seen:
                    seen.add(found.end())
                    self._add(name, found[found.re.groups])
        if not self.counts and _were_all_left_out(output):
            self.ran_any = False

    def _add(self, name: str, summary: str) -> None:
        failed = _count(summary, r"(?<!expected )(?:failed|failing|fail|failures?|errors?)")
        passed = _count(summary, "passed|passing|pass|succeeded")
        if totals := re.findall(
            r"(?:^Ran|^DONE|^Tests(?: run)?:|out of) (\d+)(?=,| tests?|$)"
            r"|(\d+) (?:examples?|(?:doc)?tests?|propert\w+)(?=,| completed)",
            summary,
        ):
            left_out = _count(summary, "skipped|pending|excluded|incomplete|invalid") or 0
            total = sum(int(before or after) for before, after in totals)
            passed = max(0, total - (failed or 0) - left_out)
        if (
            passed is None
            and failed is None
            and name == "pytest"
            and "skipped" not in summary
            and "deselected" not in summary
        ):
            return  # Other tools end with a line of this shape too.
        self.summaries += 1
        self.is_of_tests |= summary != "BUILD SUCCESSFUL"
        self.has_failure |= bool(failed)
        self.ran_any |= bool(passed or failed) or name in ("go test", "Gradle")
        if passed is not None or failed is not None:
            self.counts = {
                "passed": self.counts.get("passed", 0) + (passed or 0),
                "failed": self.counts.get("failed", 0) + (failed or 0),
            }


def _were_all_left_out(output: str) -> bool:
    """Go and Gradle end in the same words whether or not a test ran."""
    if "--- SKIP: " in output:
        return "--- PASS: " not in output
    if "BUILD SUCCESSFUL" in output and re.search(_NOTHING_DONE, output):
        return not re.search(r"(?m)^> Task \S*:(?:test|\w+Test)$", output)
    return False


def _count(summary: str, words: str) -> int | None:
    """As in `2 failed`, `Failures: 2`, `errors=2` or `# fail 2`."""
    named = re.findall(rf"(?i)\b(?:{words})[:=] *(\d{{1,9}})|[#ℹ] (?:{words}) (\d{{1,9}})", summary)
    numbers = [first or second for first, second in named]
    if not numbers:
        numbers = re.findall(rf"\b(\d{{1,9}}) (?:tests? )?(?:{words})\b", summary)
    return sum(map(int, numbers)) if numbers else None


def _runner_of(program: Program) -> str | None:
    line = re.sub(r"^(?:pnpm|yarn) (?=vitest|jest|playwright|mocha)", "", program.line)
    if not any(cue in line for cue in _CUES):
        return None
    line = re.sub(_BY_ITS_SCRIPT, r"\1", line)
    return next((name for name, runner in RUNNERS.items() if re.match(f"(?:{runner.command})(?: |$)", line)), None)


def _status_tells(runs: list[Program], programs: list[Program]) -> bool:
    """Whether status 0 of the whole command means status 0 of every run."""
    first = programs.index(runs[0])
    if any(run.joint == "|" for run in runs) and not any("pipefail" in program.line for program in programs):
        return False
    is_optional = first > 0 and programs[first - 1].joint == "||"
    if is_optional:
        return False
    return all(each.joint in ("", "&&", "|") and not each.is_tested for each in programs[first:])


def _failed_itself(runs: list[Program], programs: list[Program], output: str, status: int | None) -> bool:
    if re.search(f"(?m){_NEVER_RAN}", output[-2000:]):
        return False
    if re.search(f"(?m)^(?:{_TASK_FAILED})", output) and not any(
        re.match(_TASK, program.line) for program in programs if program not in runs
    ):
        return True
    # pytest's 5 means that it found no tests. From 124 on, the run was cut short or never began.
    if not status or status == 5 or not 0 < status < 124 or runs[-1].is_tested:
        return False
    chain = programs
    for index, program in enumerate(programs, 1):
        chain = programs[index:] if program.joint == ";" else chain
    has_pipefail = any("pipefail" in program.line for program in programs)
    harmless = (*_HARMLESS, "tail", "tee") if has_pipefail else _HARMLESS
    if runs[-1] not in chain:
        return False
    return all(program in runs or program.name in harmless for program in chain)


def _may_hide_a_failure(program: Program, output: str, *, is_piped: bool) -> bool:
    if program.name == "head":
        return _lines_kept(program) <= output.count("\n") + 1
    if program.name in ("grep", "egrep", "rg"):
        is_inverted = bool(re.search(r" -\w*v", program.line))
        return is_inverted == bool(re.search(r"(?i)fail|test\0result", program.line))
    return program.name in ("sed", "awk") or (is_piped and program.name not in ("tail", "tee", "cat"))


def _lines_kept(program: Program) -> float:
    if program.name not in ("head", "tail"):
        return float("inf")
    found = re.search(r" -(?:n ?|-lines[= ])?(\d{1,9})\b", program.line)
    if found:
        return int(found[1])
    return 0 if " -c" in program.line else 10
