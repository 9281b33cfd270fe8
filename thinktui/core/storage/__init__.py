"""The spool on disk: its files, its lock, and reading, writing and watching them."""
