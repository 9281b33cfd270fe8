"""Stands between the two ends of a link: `python relay.py FOLDER COMMAND...`. Files in the folder steer it.

While `silent` is there, all is held back, and while `deaf` is, all on its way to the far end. With `cut`, it ends.
What the far end has sent is added to `sent`, and what it was sent to `heard`.
"""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

folder = Path(sys.argv[1])


def pass_on(source, target, log, *stops):
    while chunk := os.read(source, 65536):
        with open(folder / log, "ab") as file:
            file.write(chunk)
        while any((folder / name).exists() for name in stops):
            time.sleep(0.02)
        while chunk:
            chunk = chunk[os.write(target, chunk) :]


def to_the_far_end():
    pass_on(0, far.stdin.fileno(), "heard", "silent", "deaf")
    far.stdin.close()


if (folder / "cut").exists():
    sys.exit("the wire is cut")
far = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
threading.Thread(target=to_the_far_end, daemon=True).start()
back = threading.Thread(target=pass_on, args=(far.stdout.fileno(), 1, "sent", "silent"), daemon=True)
back.start()
while back.is_alive() and not (folder / "cut").exists():
    back.join(0.02)
os._exit(0)
