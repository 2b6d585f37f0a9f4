"""What a student's JupyterLab does differently. Notebooks are changed as they are sent to the browser."""

import json
import shutil
from pathlib import Path
from typing import Any

from jupyter_client.session import Session
from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from jupyter_server.services.kernels.kernelmanager import ServerKernelManager
from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader.exchange import ExchangeFactory, default
from nbgrader.server_extensions.assignment_list.handlers import AssignmentList

from grader.lab import HERE, WELCOME
from grader.lab.progress import with_progress, without_progress
from mlcourse.reminder import RUN_ALL

WIDGET = "application/vnd.jupyter.widget-view+json"


def student_options(settings: Path) -> list[str]:
    """Options for the server, started in this folder. JupyterLab's own settings are written to `settings`."""
    unused = ["formgrader", "course-list", "create-assignment"]
    unused += [] if _has_exchange() else ["assignment-list", "menu"]
    page = {"disabledExtensions": {f"@jupyter/nbgrader:{name}": True for name in unused}}
    shutil.copytree(HERE / "settings", settings, dirs_exist_ok=True)
    (settings / "page_config.json").write_text(json.dumps(page))
    return [
        f"--ServerApp.contents_manager_class={__name__}.Notebooks",
        f"--MappingKernelManager.kernel_manager_class={__name__}.Kernel",
        "--ServerApp.jpserver_extensions=nbgrader.server_extensions.formgrader=False",
        "--ServerApp.jpserver_extensions=nbgrader.server_extensions.course_list=False",
    ]


def _has_exchange() -> bool:
    """Whether nbgrader's settings name an exchange folder that exists, or another kind of exchange."""
    lister = ExchangeFactory(config=(config := AssignmentList().load_config())).list
    return lister is not default.ExchangeList or Path(lister(config=config).root).is_dir()


class Kernel(ServerKernelManager):
    """Loads the extension that says to Run All when a name is undefined."""

    def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
        command = super().format_kernel_cmd(extra_arguments)
        return command + ["--ext=mlcourse.reminder"] * ("ipykernel_launcher" in command)


class Notebooks(AsyncLargeFileManager):
    """Shows progress on the welcome page, and a still picture for each widget whose kernel has stopped."""

    async def get(self, path: str, *args: Any, **kwargs: Any) -> Any:
        model = await super().get(path, *args, **kwargs)
        if model["type"] == "notebook" and model["content"]:
            await self._still_dead_widgets(model["content"], model["path"])
            for cell in model["content"].cells if model["path"] == WELCOME else []:
                cell.source = with_progress(cell.source, Path(self.root_dir))
        return model

    async def save(self, model: dict[str, Any], path: str = "") -> Any:
        if model["type"] == "notebook" and path.strip("/") == WELCOME:
            for cell in model["content"]["cells"]:
                cell["source"] = without_progress("".join(cell["source"]))
        return await super().save(model, path)

    async def _still_dead_widgets(self, notebook: NotebookNode, path: str) -> None:
        outputs = [(cell, output) for cell in notebook.cells for output in cell.get("outputs", [])]
        widgets = [(cell, output) for cell, output in outputs if WIDGET in output.get("data", {})]
        try:
            alive = await self._live_widgets(path) if widgets else {}
        except TimeoutError:  # the kernel is busy, so it is the one that has been running this notebook
            return
        for cell, output in widgets:
            if output.data[WIDGET].get("model_id") not in alive:
                del output.data[WIDGET]
                if "image/jpeg" not in output.data:
                    cell.outputs.remove(output)
                note = f"**{RUN_ALL} to bring back the controls.**"
                cell.outputs.insert(0, new_output("display_data", {"text/markdown": note}))

    async def _live_widgets(self, path: str) -> Any:
        """The ids of the widgets that this notebook's kernel holds."""
        server: Any = self.parent
        if not await server.session_manager.session_exists(path):
            return {}
        session = await server.session_manager.get_session(path=path)
        kernel = server.kernel_manager.get_kernel(session["kernel"]["id"])
        client = kernel.client(session=Session(key=kernel.session.key))
        try:
            return (await client.comm_info(reply=True, timeout=3))["content"]["comms"]
        finally:
            client.stop_channels()
