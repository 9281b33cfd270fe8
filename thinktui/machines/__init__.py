"""Where sessions live. The monitor and the commands see a session only through a `Machine`."""

WHAT_IS_STORED = (
    "It copies your prompts, each tool call with the start and end of its input and output, the diff of each edit, "
    "and what the agent says. Well-known secrets are masked, nothing leaves your machine, and the clients' files are "
    "only read."
)
