"""The `thinktui` command."""
