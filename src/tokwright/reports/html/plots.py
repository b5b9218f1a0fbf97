"""Line and scatter plots as inline SVG that follows the page's theme.

No text of a user's passes through matplotlib, which would read it as mathematics and cannot shape
it. Names go in a legend of plain HTML, keyed by colour and by marker.
"""

import io
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from markupsafe import Markup

from tokwright.reports.html.templating import fill

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼", "P": "✚", "*": "★"}
_SERIES = 6
# matplotlib takes only fixed colours, so it gets stand-ins that become the theme's variables.
_COLOURS = {
    name: f"#abcd{index:02}"
    for index, name in enumerate(["soft", "line", *(f"s{n}" for n in range(_SERIES))])
}
_SETTINGS_LOCK = threading.Lock()


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[tuple[float, float]]


def plot(series: Sequence[Series], x_title: str, y_title: str, *, log_y: bool = False) -> Markup:
    """A figure with a logarithmic x axis, or nothing if there is no point to show."""
    if not any(one.points for one in series):
        return Markup()
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    output = io.StringIO()
    with _SETTINGS_LOCK, rc_context({"svg.fonttype": "none", "svg.hashsalt": y_title}):
        figure = Figure(figsize=(5.6, 3.4))
        axes = figure.add_axes((0.12, 0.15, 0.85, 0.82))
        keys = [_draw(axes, index, one) for index, one in enumerate(series)]
        _dress(axes, x_title, y_title, log_y)
        figure.savefig(output, format="svg", transparent=True)
    return fill("plot", drawing=_inline(output.getvalue()), keys=keys, x=x_title, y=y_title)


def _draw(axes: Axes, index: int, series: Series) -> tuple[str, str, str]:
    marker, colour = list(_MARKERS)[index % len(_MARKERS)], f"s{index % _SERIES}"
    axes.plot(
        [x for x, _ in series.points],
        [y for _, y in series.points],
        color=_COLOURS[colour],
        marker=marker,
        markersize=9 if len(series.points) == 1 else 5,
        markevery=1 + len(series.points) // 12,
    )
    return series.name, colour, _MARKERS[marker]


def _dress(axes: Axes, x_title: str, y_title: str, log_y: bool) -> None:
    from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator

    axes.set_xscale("log")
    axes.margins(0.08)
    low, high = axes.get_xlim()
    steps = (1,) if high > 300 * low else (1, 2, 5) if high > 20 * low else (1, 1.5, 2, 3, 5, 7)
    axes.xaxis.set_major_locator(LogLocator(subs=steps) if high > 3 * low else MaxNLocator(5))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if log_y:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    else:
        axes.set_ylim(0, 1.04 * axes.get_ylim()[1])
    axes.minorticks_off()
    axes.set_xlabel(x_title, color=_COLOURS["soft"])
    axes.set_ylabel(y_title, color=_COLOURS["soft"])
    axes.tick_params(colors=_COLOURS["soft"], length=0)
    axes.grid(color=_COLOURS["line"])
    axes.spines[:].set_visible(False)


def _inline(document: str) -> Markup:
    """The drawing without its prologue, its fixed size, and a style rule for the whole page."""
    drawing = document[document.index("<svg") :]
    drawing = re.sub(r"<(metadata|style)\b.*?</\1>", "", drawing, flags=re.DOTALL)
    drawing = re.sub(r' (width|height)="[\d.]+pt"| xmlns[:\w]*="[^"]*"', "", drawing)
    for name, stand_in in _COLOURS.items():
        drawing = drawing.replace(stand_in, f"var(--{name})")
    return Markup(drawing)
