"""Turn what a worker says a cell showed into outputs that are valid in a notebook."""

from typing import Any

from grader.sandbox.jobs import Run
from grader.text import encodable

Output = dict[str, Any]
_SHOWN = (
    "text/plain",
    "text/html",
    "text/markdown",
    "text/latex",
    "image/png",
    "image/jpeg",
    "image/svg+xml",
)


def stream(text: str, name: str = "stdout") -> Output:
    return {"output_type": "stream", "name": name, "text": text}


def error(name: str, message: str, traceback: list[str] | None = None) -> Output:
    lines = traceback or [f"{name}: {message}"]
    return {"output_type": "error", "ename": name, "evalue": message, "traceback": lines}


def value(data: dict[str, str]) -> Output:
    return {"output_type": "execute_result", "data": data, "metadata": {}, "execution_count": None}


def text_of(reply: Any, name: str) -> str:
    """A field of a worker's reply, which may hold anything. Empty unless it is text."""
    found = reply.get(name) if isinstance(reply, dict) else None
    return encodable(found) if isinstance(found, str) else ""


def list_of(reply: Any, name: str) -> list[Any]:
    found = reply.get(name) if isinstance(reply, dict) else None
    return found if isinstance(found, list) else []


def of_run(run: Run) -> dict[int, list[Output]]:
    """The outputs of each cell that ran, by its place. One that was stopped ends with an error."""
    found = {at: _read_outputs(reply) for (at, _), reply in run.replies.items() if "outputs" in reply}
    for at, stop in run.stops.items():
        found.setdefault(at, []).append(error("Stopped", f"this cell {stop.cause}"))
    return found


def _read_outputs(reply: Any) -> list[Output]:
    outputs = []
    for item in list_of(reply, "outputs"):
        kind = text_of(item, "output_type")
        if kind == "stream":
            outputs.append(
                stream(text_of(item, "text"), "stderr" if item.get("name") == "stderr" else "stdout")
            )
        elif kind == "error":
            lines = [encodable(str(line)) for line in list_of(item, "traceback")]
            outputs.append(error(text_of(item, "ename")[:100], text_of(item, "evalue")[:1000], lines))
        elif kind == "execute_result":
            outputs.append(value({"text/plain": " "} | bundle(item.get("data"))))
        elif kind == "display_data":
            outputs.append(
                {"output_type": kind, "data": {"text/plain": " "} | bundle(item.get("data")), "metadata": {}}
            )
    return outputs


def bundle(data: Any) -> dict[str, str]:
    """Keep an output's text and pictures. Its scripts and widgets would need a live kernel."""
    found = {mime: text_of(data, mime) or "".join(map(str, list_of(data, mime))) for mime in _SHOWN}
    return {mime: text for mime, text in found.items() if text}
