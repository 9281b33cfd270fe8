"""The scripts that focus a pane of a Mac's terminal. Each takes the tty and the folder, and may say `found`."""

_ITERM = """on run {wanted, place}
    tell application id "com.googlecode.iterm2"
        repeat with aWindow in windows
            repeat with aTab in tabs of aWindow
                repeat with aSession in sessions of aTab
                    if tty of aSession is wanted then
                        select aSession
                        select aTab
                        select aWindow
                        activate
                        return "found"
                    end if
                end repeat
            end repeat
        end repeat
    end tell
end run"""

_TERMINAL = """on run {wanted, place}
    tell application id "com.apple.Terminal"
        repeat with aWindow in windows
            repeat with aTab in tabs of aWindow
                if tty of aTab is wanted then
                    set windowId to id of aWindow
                    set selected of aTab to true
                    set index of window id windowId to 1
                    activate
                    return "found"
                end if
            end repeat
        end repeat
    end tell
end run"""

# Ghostty 1.3 does not tell a terminal's tty. The folder then decides, if only one terminal is in it.
_GHOSTTY = """on run {wanted, place}
    tell application id "com.mitchellh.ghostty"
        try
            set matching to every terminal whose tty is wanted
        on error
            set matching to every terminal whose working directory is place
        end try
        if (count of matching) is 1 then
            focus (item 1 of matching)
            activate
            return "found"
        end if
    end tell
end run"""

SCRIPTS = {"iTerm.app": _ITERM, "Apple_Terminal": _TERMINAL, "ghostty": _GHOSTTY}
"""By `TERM_PROGRAM`."""
