"""The app's own themes, and what each style name looks like in any theme."""

from collections.abc import Mapping

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.strip import Strip
from textual.theme import Theme

from thinktui.render.spans import Line, steady

DARK = Theme(
    name="thinktui-dark",
    primary="#6cb6ff",
    secondary="#c297ff",
    accent="#56d4dd",
    success="#6bc46d",
    warning="#e3b341",
    error="#ff7b72",
    foreground="#dfe3e8",
    background="#16181d",
    surface="#20242b",
    panel="#2a2f38",
)
LIGHT = Theme(
    name="thinktui-light",
    primary="#0969da",
    secondary="#8250df",
    accent="#0e7490",
    success="#1a7f37",
    warning="#9a6700",
    error="#cf222e",
    foreground="#1f2328",
    background="#fbfbfa",
    surface="#f0f1f3",
    panel="#e2e5e9",
    dark=False,
)
_DARK_HUES = ("#6cb6ff", "#6bc46d", "#c297ff", "#f69d50", "#56d4dd", "#f692ce", "#d2cd5a", "#ff938a")
_LIGHT_HUES = ("#0969da", "#1a7f37", "#8250df", "#bc4c00", "#0e7490", "#bf3989", "#7d6b00", "#c0392b")
_ANSI_HUES = ("blue", "green", "magenta", "yellow", "cyan", "bright_magenta", "bright_green", "bright_red")
# Rounded to the nearest of 256 colours, a faint red and a faint green are the same grey.
_TINTS_OF_256 = {
    "plus": (22, 194),
    "minus": (52, 224),
    "plus_word": (28, 157),
    "minus_word": (88, 217),
    "added": (22, 194),
    "removed": (52, 224),
    "selected": (237, 153),
    "inactive": (235, 254),
}


class Palette:
    """Turns the style names that render/ uses into the colours of one theme."""

    def __init__(self, theme: Theme, variables: Mapping[str, str], *, has_256_colours: bool = False) -> None:
        paper, ink = Color.parse(variables["background"]), Color.parse(variables["foreground"])
        is_own = theme in (DARK, LIGHT)

        def colour(name: str) -> Style:
            # Other themes' colours are made for backgrounds; their text variants are the readable ones.
            return Style(color=Color.parse(variables[name if is_own else f"text-{name}"]).rich_color)

        def tint(name: str, strength: float) -> Style:
            if theme.ansi:
                return Style()
            return Style(bgcolor=paper.blend(Color.parse(variables[name]), strength).rich_color)

        def shade(strength: float) -> Style:
            return Style(dim=True) if theme.ansi else Style(color=paper.blend(ink, strength).rich_color)

        hues = _DARK_HUES if theme.dark else _LIGHT_HUES
        self._hues = [Style(color=hue) for hue in (_ANSI_HUES if theme.ansi else hues)]
        self._base = Style(color=ink.rich_color, bgcolor=paper.rich_color)
        muted, quiet, comment = (0.62, 0.45, 0.55) if theme.dark else (0.7, 0.55, 0.62)
        self._styles = {name: colour(name) for name in ("primary", "accent", "success", "warning", "error")} | {
            "muted": shade(muted),
            "soft": shade(0.8),
            "faint": shade(0.28),
            "quiet": shade(quiet),
            "bold": Style(bold=True),
            "italic": Style(italic=True),
            "underline": Style(underline=True),
            "strike": Style(strike=True),
            "keyword": self._hues[2],
            "string": self._hues[1],
            "number": self._hues[3],
            "function": self._hues[0],
            "comment": shade(comment) + Style(italic=True),
            "prompt": Style(bold=True),
            "reverse": Style(reverse=True),
            "heading": colour("primary") + Style(bold=True),
            "code": colour("accent"),
            "note": self._hues[2],
            "user": self._hues[5],
            "hit": colour("warning") + Style(reverse=True, bold=True),
            "flagged": colour("error") + Style(underline=True),
            "added": colour("success") + tint("success", 0.15) + Style(underline=True),
            "removed": colour("error") + tint("error", 0.15) + Style(strike=True),
            "plus": tint("success", 0.13),
            "minus": tint("error", 0.13),
            "plus_word": tint("success", 0.36) + Style(underline=theme.ansi),
            "minus_word": tint("error", 0.36) + Style(underline=theme.ansi),
            "selected": tint("primary", 0.18),
            "inactive": tint("foreground", 0.07),
        }
        if has_256_colours and not theme.ansi:
            for name, (in_dark, in_light) in _TINTS_OF_256.items():
                self._styles[name] += Style(bgcolor=f"color({in_dark if theme.dark else in_light})")
        self._combined: dict[str, Style] = {}

    def strip(self, line: Line, width: int) -> Strip:
        segments = [Segment(steady(text), self._style(names)) for text, names in line if text]
        return Strip(segments).adjust_cell_length(width, self._base)

    def _style(self, names: str) -> Style:
        if names not in self._combined:
            parts = (
                self._hues[int(name[3:]) % len(self._hues)] if name.startswith("hue") else self._styles[name]
                for name in names.split()
            )
            self._combined[names] = Style.chain(self._base, *parts)
        return self._combined[names]
