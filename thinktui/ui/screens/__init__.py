"""The monitor's screen, and the dialogs that open over it. Each hands keys to view/ and shows what render/ draws."""
