"""The `thinktui-hook` command, which clients run at each prompt, tool call and end of turn."""
