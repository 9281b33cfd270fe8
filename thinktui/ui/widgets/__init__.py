"""Widgets that show lines and report the mouse. None of them holds the monitor's state."""
