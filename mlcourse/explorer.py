"""The one mechanism behind every explorer: draw what stands still once, then only what moves."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

import ipywidgets as widgets
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from mlcourse.attempt import Ending, Function
from mlcourse.cards import with_code
from mlcourse.compare import Comparison, close, shaped_like, wrong_shape
from mlcourse.following import follow
from mlcourse.plain import Array

_STYLE = """<style>
.mlcourse-explorer { --jp-widgets-font-size: 17px; --jp-widgets-inline-height: 34px }
.mlcourse-explorer .noUi-handle { background: #0072B2 !important; border-color: #0072B2 !important }
.mlcourse-explorer .widget-toggle-buttons { display: flex; flex-flow: row wrap; gap: 0 8px }
.mlcourse-explorer .widget-html-content { line-height: 1.35 !important }
</style>"""

# How to redraw the explorer that is being drawn. `yours` keeps it for when the student's function changes.
_redraw: ContextVar[Callable[[], None] | None] = ContextVar("redraw", default=None)


@dataclass
class Explorer:
    """A figure with controls.

    `update` takes each control's value by name, changes the `moving` artists and nothing else, and
    returns a sentence to show under the picture. `alt` describes the picture in words. If the controls
    have only a few settings, list them in `ahead`, and their frames are drawn before the first is shown.
    """

    figure: Figure
    update: Callable[..., str]
    moving: Sequence[Artist]
    controls: Mapping[str, widgets.ValueWidget]
    alt: str
    ahead: Sequence[tuple[Any, ...]] = ()

    def values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    def frame(self) -> tuple[bytes, str]:
        """The picture as a JPEG, which encodes several times faster than a PNG, and its sentence."""
        values = tuple(self.values().values())
        return self._drawn_ahead.get(values) or self._draw(values)

    @cached_property
    def _drawn_ahead(self) -> dict[tuple[Any, ...], tuple[bytes, str]]:
        return {values: self._draw(values) for values in self.ahead}

    def _draw(self, values: tuple[Any, ...]) -> tuple[bytes, str]:
        sentence = self.update(**dict(zip(self.controls, values)))
        canvas, background = self._background
        canvas.restore_region(background)
        for artist in sorted(self.moving, key=lambda artist: artist.get_zorder()):
            self.figure.draw_artist(artist)
        pixels = Image.frombuffer(
            "RGBX", canvas.get_width_height(), canvas.buffer_rgba(), "raw", "RGBX", 0, 1
        )
        jpeg = io.BytesIO()
        pixels.save(jpeg, "JPEG", quality=92, subsampling=0)
        return jpeg.getvalue(), sentence

    @cached_property
    def _background(self) -> tuple[Any, Any]:
        canvas: Any = FigureCanvasAgg(self.figure)
        for artist in self.moving:
            artist.set_animated(True)
        canvas.draw()
        return canvas, canvas.copy_from_bbox(self.figure.bbox)

    @cached_property
    def widget(self) -> widgets.VBox:
        picture = widgets.Image(format="jpeg", layout={"max_width": "100%"})
        # An Image has no alt text, and a tooltip on one breaks it. This is for screen readers.
        unseen = f"<span style='position: absolute; clip-path: inset(50%)'>{escape(self.alt)}</span>"
        readout = widgets.HTML(layout={"min_height": "3em"})

        # The browser holds back a control's next value until the kernel has dealt with the last one, and
        # then sends only the newest. Drawing here, and not in a thread, is what drops the stale values.
        def redraw(_: object = None) -> None:
            drawing = _redraw.set(redraw)
            try:
                picture.value, sentence = self.frame()
            finally:
                _redraw.reset(drawing)
            readout.value = unseen + _STYLE + with_code(sentence)

        redraw()
        for control in self.controls.values():
            control.observe(redraw, "value")
        bar = widgets.HBox(list(self.controls.values()), layout={"flex_flow": "row wrap"})
        box = widgets.VBox([bar, widgets.Box([picture], layout={"display": "block"}), readout])
        box.layout.max_width = f"{self.figure.bbox.width:.0f}px"
        return box.add_class("mlcourse-explorer")

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The live widget, and a still picture for viewers without a kernel."""
        live, still = self.widget._repr_mimebundle_(), base64.b64encode(self.frame()[0]).decode()
        return live | {"text/plain": self.alt, "image/jpeg": still}, {"image/jpeg": {"alt": self.alt}}


def _look(label: str) -> dict[str, Any]:
    layout = {"flex": "1 1 330px", "max_width": "640px", "width": "auto", "margin": "2px 24px 2px 2px"}
    return {"description": label, "style": {"description_width": "initial"}, "layout": layout}


def slider(label: str, low: float, high: float, start: float, step: float = 1) -> widgets.ValueWidget:
    """Whole numbers if `step` is an int."""
    kind = widgets.IntSlider if isinstance(step, int) else widgets.FloatSlider
    return kind(value=start, min=low, max=high, step=step, **_look(label))


def log_slider(label: str, low: float, high: float, start: float) -> widgets.ValueWidget:
    return widgets.FloatLogSlider(
        value=start, min=np.log10(low), max=np.log10(high), step=0.05, readout_format=".2g", **_look(label)
    )


def stepped_slider(label: str, stops: Sequence[float], start: float) -> widgets.ValueWidget:
    return widgets.SelectionSlider(options=stops, value=start, **_look(label))


def choice(label: str, options: Sequence[str]) -> widgets.ValueWidget:
    """Starts at the first option."""
    if len(options) > 5:
        return widgets.Dropdown(options=options, **_look(label))
    look = _look(label) | {"layout": {"margin": "2px 24px 2px 2px"}}
    look["style"] |= {"button_width": "auto"}
    return widgets.ToggleButtons(options=options, **look)


def text_box(label: str, start: str) -> widgets.ValueWidget:
    return widgets.Text(value=start, **_look(label))


def yours(
    function: Function | None, args: tuple[Any, ...], expected: Any, compare: Comparison = close
) -> tuple[Array, str]:
    """A student's result, to draw over the right one, and a sentence about it.

    In a notebook, the function's latest definition is used, and one that hung is not called again until
    it changes. Where there is nothing to draw the result is all NaN, which matplotlib leaves out.
    """
    nothing = np.full(np.shape(expected), np.nan)
    if function is None:
        return nothing, ""
    followed = follow(function)
    followed.redraw = _redraw.get() or followed.redraw
    name, outcome = f"`{followed.name}`", followed.call(args)
    if outcome.ending is Ending.UNATTEMPTED:
        return nothing, f" Once you have written {name} and run its cell, yours is drawn too."
    if outcome.ending is Ending.ENDLESS:
        return nothing, f" Your {name} {outcome.trouble}. It is left out until its own cell is run again."
    if outcome.ending is not Ending.RETURNED:
        return nothing, f" Your {name} {outcome.trouble}."
    if found := wrong_shape(outcome.value, expected):
        return nothing, f" Your {name} cannot be drawn. {found}"
    value, found = shaped_like(outcome.value, expected), compare(outcome.value, expected, *args)
    drawable = np.where(np.abs(value) < 1e12, value, np.nan)
    return drawable, f" Your {name} differs. {found}" if found else f" Your {name} agrees."
