"""Runs git on a working tree in such a way that it changes nothing, and runs no program that any setting names.

An agent may be able to write the repository's config, and we run outside its sandbox. So git never reads that config,
nor the user's: it is given a folder of ours as the repository's common folder, with a few harmless settings copied.
HEAD, the index and the objects are still the repository's own.
"""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory

from thinktui.core.files import read_regular
from thinktui.core.model.git import repository_of

_HARMLESS = re.compile(
    r"core\.(?:repositoryformatversion|filemode|autocrlf|eol|symlinks|ignorecase|precomposeunicode|trustctime|checkstat"
    r"|sparsecheckout|sparsecheckoutcone|excludesfile|attributesfile|longpaths|fscache)|index\.sparse"
    r"|extensions\.(?:objectformat|refstorage)"
)


class NoLook(Exception):
    """The turn falls back on its edit calls."""


class Repository:
    def __init__(self, top: str, head_file: str, deadline: float) -> None:
        self.top, self._deadline = top, deadline
        self._own_folder, self._common_folder = os.path.dirname(head_file), repository_of(head_file)
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        self._environment |= {"GIT_DIR": self._own_folder, "GIT_WORK_TREE": top, "GIT_OPTIONAL_LOCKS": "0"}
        # A relative folder on the PATH would be the tree's.
        folders = filter(os.path.isabs, os.get_exec_path())
        self._program = next(filter(None, (shutil.which(os.path.join(folder, "git")) for folder in folders)), "")

    @property
    def config_time(self) -> int:
        with suppress(OSError):
            return os.stat(os.path.join(self._common_folder, "config")).st_mtime_ns
        return 0

    def harmless_settings(self) -> dict[str, str]:
        """To list the settings runs nothing. Of a filter, only that there is one."""
        settings = {}
        for entry in self.run("config", "--list", "-z").split(b"\0"):
            name, has_value, value = os.fsdecode(entry).partition("\n")
            if _HARMLESS.fullmatch(name) and value.isprintable():
                settings[name] = value if has_value else "true"
            elif name.startswith("filter."):
                settings["thinktui.filters"] = "true"
        return settings

    @contextmanager
    def with_only(self, settings: dict[str, str]) -> Iterator[None]:
        with TemporaryDirectory(prefix="thinktui-") as folder:
            for name in ("refs", "info"):
                os.mkdir(os.path.join(folder, name))
            with open(os.path.join(folder, "config"), "wb") as config:
                config.writelines(os.fsencode(_as_config(name, value)) for name, value in settings.items())
            for name in ("info/exclude", "info/attributes", "info/sparse-checkout", "shallow"):
                with suppress(OSError):
                    content = read_regular(os.path.join(self._common_folder, name))
                    with open(os.path.join(folder, name), "wb") as copy:
                        copy.write(content)
            self._environment |= {
                "GIT_COMMON_DIR": folder,
                "GIT_OBJECT_DIRECTORY": os.path.join(self._common_folder, "objects"),
                "GIT_CONFIG_GLOBAL": os.devnull,
                "GIT_CONFIG_NOSYSTEM": "1",
            }
            yield

    def run(self, *words: str, given: bytes = b"", may_find_nothing: bool = False) -> bytes:
        if not self._program:
            raise NoLook("git is not installed")
        try:
            done = subprocess.run(
                [self._program, *words],
                input=given,
                capture_output=True,
                cwd=self.top,
                env=self._environment,
                timeout=max(0.001, self._deadline - time.monotonic()),
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise NoLook(f"git {words[0]} did not end") from error
        if done.returncode > may_find_nothing or done.returncode < 0:
            raise NoLook(f"git {words[0]} failed")
        return done.stdout


def _as_config(name: str, value: str) -> str:
    section, _, key = name.partition(".")
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return f'[{section}]\n{key} = "{escaped}"\n'
