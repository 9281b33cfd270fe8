"""Reads much at once in several processes, the newest conversations first. Run as a module, this is one of them.

A worker is given a conversation with its sub-agents and forks, since those must be read in order. It ends when its
input does, and so with its parent, however that ends. To be stopped at any moment is harmless for a reading.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread

from thinktui.core.model.digest import Digest
from thinktui.core.storage.spool import FileStat, Spool
from thinktui.intake.sync import Outcome, Sync, Transcript
from thinktui.machines.cache import SessionCache

Digests = dict[str, tuple[FileStat, Digest]]

_WORTH_WORKERS_BYTES = 8_000_000
_USUAL_BYTES = 200_000
"""Of a transcript whose size is not known."""
_MOST_WORKERS = 4


class ParallelSync(Sync):
    def __init__(self, spool: Spool, digests: Digests) -> None:
        """`digests` gets those of the sessions that the workers write to."""
        super().__init__(spool)
        self._root = str(spool.root)
        self._digests = digests

    def read(self, transcripts: list[Transcript]) -> Iterator[Outcome]:
        changed = []
        for transcript in transcripts:
            if self.is_unchanged(transcript):
                yield Outcome(transcript)
            else:
                changed.append(transcript)
        sizes = (self.bytes_to_read(each) if len(each.source.files) == 1 else _USUAL_BYTES for each in changed)
        if sum(sizes) < _WORTH_WORKERS_BYTES:
            yield from super().read(changed)
        else:
            yield from self._read_in_workers(_families(changed))

    def _read_in_workers(self, families: list[list[Transcript]]) -> Iterator[Outcome]:
        to_do: SimpleQueue[list[Transcript]] = SimpleQueue()
        done: SimpleQueue[tuple[list[Transcript], list[Outcome] | None] | None] = SimpleQueue()
        for family in families:
            to_do.put(family)
        command, pipe = [sys.executable, "-P", "-m", __name__, self._root], subprocess.PIPE
        workers: list[subprocess.Popen[bytes]] = []
        try:
            with suppress(OSError):
                for _ in range(min(os.cpu_count() or 1, _MOST_WORKERS, len(families))):
                    # In a group of its own it gets no Ctrl+C. In a session of its own, Linux would ignore its `nice`.
                    worker = subprocess.Popen(
                        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, process_group=0
                    )
                    workers.append(worker)
                    Thread(target=self._keep_busy, args=(worker, to_do, done), daemon=True).start()
            for _ in workers:
                for family, outcomes in iter(done.get, None):
                    yield from outcomes or super().read(family)
            while not to_do.empty():  # Every worker has died.
                yield from super().read(to_do.get())
        finally:
            for worker in workers:
                _end(worker)

    def _keep_busy(
        self,
        worker: "subprocess.Popen[bytes]",
        to_do: "SimpleQueue[list[Transcript]]",
        done: "SimpleQueue[tuple[list[Transcript], list[Outcome] | None] | None]",
    ) -> None:
        assert worker.stdin
        assert worker.stdout
        family: list[Transcript] = []
        try:
            while family := to_do.get_nowait():
                pickle.dump(family, worker.stdin)
                worker.stdin.flush()
                outcomes, digests = pickle.load(worker.stdout)
                self._digests.update(digests)
                done.put((family, outcomes))
        except Empty:
            pass
        except (OSError, ValueError, EOFError, pickle.PickleError):
            done.put((family, None))
        finally:
            done.put(None)


def _end(worker: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), worker:
        worker.kill()


def _families(transcripts: list[Transcript]) -> list[list[Transcript]]:
    """The newest first. Within each, the order stays."""
    families: dict[tuple[str, str], list[Transcript]] = {}
    roots: dict[str, str] = {}
    for transcript in transcripts:
        name = transcript.source.name
        with suppress(OSError):
            if origin := transcript.client.transcripts.origin(transcript.source):
                root = origin.conversation if origin.agent else origin.root or origin.conversation
                name = roots.setdefault(origin.conversation, root)
        families.setdefault((transcript.client.name, name), []).append(transcript)
    return sorted(families.values(), key=lambda family: -max(each.source.modified for each in family))


def _work(spool: Spool) -> None:
    families: SimpleQueue[list[Transcript]] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                families.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    Thread(target=listen, daemon=True).start()
    sync, sessions = Sync(spool), SessionCache(spool)
    while True:
        outcomes = list(sync.read(families.get()))
        tallies = (outcome.tally for outcome in outcomes if outcome.tally)
        file_ids = {tally.file_id for tally in tallies if tally.stored}
        pickle.dump((outcomes, sessions.passing_digests(file_ids)), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)  # Enough for the monitor's keys to come first. With more, it could starve while it has the lock.
    gc.set_threshold(50_000)  # Nearly all that it makes is freed without the collector.
    _work(Spool(sys.argv[1]))
