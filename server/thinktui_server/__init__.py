"""The `thinktui-server` command. Nothing in this package is public Python API."""
