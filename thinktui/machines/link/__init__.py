"""Another machine, at the far end of a pipe to its `thinktui link`.

| Here | There | Does |
|---|---|---|
| `keeper.py`, a process | `far_stream.py` | Keeps our mirror of its sessions up to date |
| `remote.py` | `far_orders.py` | Carries out one order, over a pipe of its own |

The far end is not trusted: all that it sends passes `parser.py`, and only `mirror_writer.py` stores any of it.
Nor is the near end trusted to allow a call, since any agent can run `thinktui link`. No message can do that.
"""
