import pytest

from thinktui.core.model.shell import commits_made, where_it_discards
from thinktui.core.model.test_runs import RUNNERS, verdict_of

# By runner: a command, and the end of its output with two tests passing, and with one of them failing.
ENDINGS = {
    "pytest": (
        "python -m pytest -q",
        "..\n2 passed in 0.01s",
        "=== 1 failed, 1 passed, 1 warning in 65.02s (0:01:05) ===",
    ),
    "unittest": ("python3 -m unittest", "Ran 2 tests in 0.000s\n\nOK", "Ran 2 tests in 0.001s\n\nFAILED (failures=1)"),
    "go test": (
        "go test ./...",
        "ok  \tshop/cart\t0.002s",
        "--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\tshop\t0.1s\nFAIL",
    ),
    "cargo test": (
        "cargo test",
        "test result: ok. 2 passed; 0 failed; 0 ignored\n\ntest result: ok. 0 passed; 0 failed; 0 ignored",
        "test result: FAILED. 1 passed; 1 failed; 0 ignored\n\nerror: test failed, to rerun pass `--lib`",
    ),
    "Jest": (
        "npx jest",
        "Test Suites: 1 passed, 1 total\nTests:       2 passed, 2 total",
        "Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 passed, 2 total",
    ),
    "Vitest": (
        "pnpm vitest run",
        " Test Files  1 passed (1)\n      Tests  2 passed (2)",
        " Test Files  1 failed (1)\n      Tests  1 failed | 1 passed (2)",
    ),
    "Mocha": ("./node_modules/.bin/mocha", "  2 passing (3ms)", "  1 passing (4ms)\n  1 failing"),
    "node --test": ("node --test", "ℹ tests 2\nℹ pass 2\nℹ fail 0", "# tests 2\n# pass 1\n# fail 1"),
    "bun test": ("bun test", " 2 pass\n 0 fail\n 2 expect() calls", " 1 pass\n 1 fail\n 2 expect() calls"),
    "Playwright": (
        "npx playwright test",
        "\n\n  2 passed (1.2s)",
        "\n\n  1 failed\n    a.spec.js:3:1 › sum\n  1 passed (1s)",
    ),
    "RSpec": ("bundle exec rspec", "2 examples, 0 failures", "2 examples, 1 failure"),
    "ExUnit": ("mix test", "1 doctest, 1 test, 0 failures", "2 tests, 1 failure"),
    "PHPUnit": ("vendor/bin/phpunit", "OK (2 tests, 2 assertions)", "FAILURES!\nTests: 2, Assertions: 2, Failures: 1."),
    "dotnet test": (
        "dotnet test",
        "Passed!  - Failed:     0, Passed:     2, Skipped:     0, Total:     2, Duration: 9 ms",
        "Failed!  - Failed:     1, Passed:     1, Skipped:     0, Total:     2, Duration: 9 ms",
    ),
    "Maven": (
        "./mvnw -q test",
        "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS",
        "[ERROR] Tests run: 2, Failures: 0, Errors: 1, Skipped: 0\n[INFO] BUILD FAILURE",
    ),
    "Gradle": ("./gradlew :app:test", "BUILD SUCCESSFUL in 2s", "2 tests completed, 1 failed\n\nBUILD FAILED in 2s"),
    "deno test": ("deno test", "ok | 2 passed | 0 failed (9ms)", "FAILED | 1 passed | 1 failed (9ms)"),
    "ctest": (
        "ctest --test-dir b",
        "100% tests passed, 0 tests failed out of 2",
        "50% tests passed, 1 tests failed out of 2",
    ),
}
PASSED, FAILED = "2 passed in 0.1s", "1 failed, 1 passed in 0.1s"


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize("task", [None, "make test", "npm run test:unit", "mise run test -- -v"])
def test_each_runners_summary_is_read_through_a_pipe(runner, task):
    command, good, bad = ENDINGS[runner]
    command = f"cd app && {task or command} 2>&1 | tail -30"
    counts = {} if runner in ("go test", "Gradle") else {"passed": 2, "failed": 0}
    assert verdict_of(command, good, 0) == {"result": "passed", **counts}
    assert verdict_of(command, bad, 0) == {"result": "failed", "failed": 1} | (
        {"failing": ["TestTotal"]} if runner == "go test" else {"passed": 1}
    )
    assert verdict_of(command, "Compiling", 0) == {"result": "unknown"}


@pytest.mark.parametrize(
    ("command", "output", "status", "result"),
    [
        ("pytest", "", 0, "passed"),
        ("pytest", "", None, "unknown"),
        ("pytest", "", 1, "failed"),
        ("pytest --cov", PASSED, 1, "failed"),
        ("pytest && ruff check", PASSED, 1, "passed"),
        ("ruff check && pytest", "E501", 1, "unknown"),
        ("pytest || true", "", 0, "unknown"),
        ("true || pytest", "", 0, "unknown"),
        ("pytest; echo done", "", 0, "unknown"),
        ("pytest &", "", 0, "unknown"),
        ("! pytest", "", 0, "unknown"),
        ("out=$(pytest); echo $?", "1", 0, "unknown"),
        ("set -o pipefail; pytest | tail", "", 0, "passed"),
        ("pytest | grep -c FAILED", "0", 1, "unknown"),
        ("pytest", "no tests ran in 0.01s", 5, "unknown"),
        ("pytest", "3 skipped in 0.01s", 0, "unknown"),
        ("pytest", "pytest: command not found", 127, "unknown"),
        ("timeout 5 go test ./...", "ok  \ta\t0.1s", 124, "unknown"),
        ("pytest a | tail -1; pytest b | tail -1", f"{FAILED}\n{PASSED}", 0, "failed"),
        ("pytest a | tail -1; pytest b | tail -1", f"Killed\n{PASSED}", 0, "unknown"),
        ("go test ./... | head -1", "ok  \ta\t0.1s", 0, "unknown"),
        ("go test ./... | head -9", "ok  \ta\t0.1s", 0, "passed"),
        ("go test ./... | grep ok", "ok  \ta\t0.1s", 0, "unknown"),
        ("go test ./... | grep -v FAIL", "ok  \ta\t0.1s", 0, "unknown"),
        ("go test ./... | grep -E 'ok|FAIL'", "ok  \ta\t0.1s", 0, "passed"),
        ("go test -run Typo", "ok  \ta\t0.1s [no tests to run]", 0, "unknown"),
        ("jest 2>&1 | grep Tests:", "Tests: 2 passed, 2 total", 0, "unknown"),
        ("playwright test | tail -1", "  1 passed (1s)", 0, "unknown"),
        ("make test | tail", f"{PASSED}\nmake: *** [Makefile:3: test] Error 1", 0, "failed"),
        ("make check", PASSED, 0, "passed"),
        ("bash -lc 'CI=1 uv run --with pytest-cov pytest -x' | tail", FAILED, 0, "failed"),
        ("docker compose exec -T web pytest", FAILED, 1, "failed"),
    ],
)
def test_a_result_needs_evidence(command, output, status, result):
    assert verdict_of(command, output, status)["result"] == result


@pytest.mark.parametrize(
    "command",
    [
        "cat test.log",
        "grep -rn pytest .",
        "git commit -m 'fix: pytest && go test now pass'",
        'gh pr create --body "$(cat <<\'EOF\'\nIt\'s "tested":\npytest -q\nEOF\n)"',
        "cat > run.txt <<EOF\npytest\nEOF",
        "echo hi # pytest",
        "pip install pytest",
        "npm install jest",
        "uv add pytest",
        "pytest --collect-only",
        "go test -c ./...",
        "test -f pytest.ini",
    ],
)
def test_a_command_that_only_mentions_tests_is_no_run(command):
    assert verdict_of(command, FAILED, 0) is None


def test_a_task_with_another_name_is_a_run_only_by_its_summary():
    assert verdict_of("make build", "BUILD SUCCESSFUL", 0) is None
    assert verdict_of("./scripts/test-harness.sh setup", "ready", 0) is None


@pytest.mark.parametrize(
    "text", ["'" * 9999, "<<a\n" * 5000, "uv run " * 3000, "mise exec a " * 2000, "1 a, " * 40_000, "\n" * 10**5]
)
def test_odd_text_is_read_without_a_long_search(text):
    assert verdict_of(f"make test | tail; {text}", text, 0) == {"result": "unknown"}


def test_what_discards_work_and_what_does_not():
    discarding = "stash|stash -u|reset --hard HEAD~|checkout -- a|checkout .|checkout a.py|restore a|clean -fd"
    harmless = "stash pop|stash list|reset HEAD~|checkout -b fix|checkout main|restore --staged a|clean -n|log -- stash"
    assert all(where_it_discards(f"make && git {words}") == [""] for words in discarding.split("|"))
    assert not any(where_it_discards(f"git {words}") for words in harmless.split("|"))
    assert where_it_discards("cd 'my app' && git -C lib stash") == ["my app", "lib"]
    assert where_it_discards("echo git stash") is None


def test_commits_are_counted_by_gits_own_word_or_by_the_status():
    assert commits_made("git commit -am a && git push", "[main 1a2b3c4] a\nrejected", succeeded=False) == 1
    assert commits_made("git commit -qam a", "", succeeded=True) == 1
    assert commits_made("git commit -am a | tail", "nothing to commit", succeeded=True) == 0


@pytest.mark.parametrize(
    ("command", "output", "result"),
    [
        ("tox | tail", "2 passed in 0.1s\n  py311: OK (1 seconds)\n  lint: FAIL code 1 (1 seconds)", "failed"),
        ("nox | tail", "2 passed in 0.1s\nnox > Session lint failed.", "failed"),
        ("pytest --cov | tail", "FAIL Required test coverage of 90% not reached.\n2 passed in 0.1s", "failed"),
        (
            "npx jest | tail",
            'Jest: "global" coverage threshold for lines (90%) not met: 5%\nTest Suites: 1 passed\nTests: 2 passed',
            "failed",
        ),
        ("pytest | tail", "!!!!!! _pytest.outcomes.Exit: no database !!!!!!\n2 passed in 0.1s", "unknown"),
        ("pytest | tail", "!!!!!! KeyboardInterrupt !!!!!!\n2 passed in 0.1s", "unknown"),
        ("mix test | tail", "9 tests, 0 failures, 3 invalid", "failed"),
        ("./gradlew test", "> Task :test NO-SOURCE\n\nBUILD SUCCESSFUL in 1s", "unknown"),
        ("./gradlew test", "> Task :a:test NO-SOURCE\n> Task :b:test\n\nBUILD SUCCESSFUL in 1s", "passed"),
        ("make test", "make: 'test' is up to date.", "unknown"),
        ("make test", "", "unknown"),
        ("make test", "All checks passed", "passed"),
        ("mvn test", "Tests are skipped.\nBUILD SUCCESS", "unknown"),
        ("go test -v ./...", "--- SKIP: TestA (0.00s)\nPASS\nok  \tshop\t0.1s", "unknown"),
        ("go test -v ./...", "--- SKIP: TestA (0.00s)\n--- PASS: TestB (0.00s)\nPASS\nok  \tshop\t0.1s", "passed"),
        ("node node_modules/mocha/bin/mocha.js", "  3 passing (8ms)", "passed"),
        ("bun scripts/e2e-test.ts | tail", "Done", "unknown"),
        ("swift test | tail", "Executed 3 tests", "unknown"),
        ("python tests/test_cart.py | tail", "Done", "unknown"),
    ],
)
def test_a_tick_needs_tests_that_ran_and_no_word_against_them(command, output, result):
    assert verdict_of(command, output, 0)["result"] == result


def test_a_wrapper_that_had_nothing_to_commit_made_no_commit():
    assert commits_made("rtk git commit -m total", "ok (nothing to commit)", succeeded=True) == 0
