"""The `mlcourse` command. It imports only the subcommand that is asked for."""

import importlib
import pkgutil
import sys
from typing import Any

import click

from grader import commands
from grader.errors import DISK_ERRORS, CourseError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # If jsonschema finds this optional module, it spends a second on a grammar that no notebook needs.
        sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(importlib.import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CourseError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.errno not in DISK_ERRORS:
                raise
            raise click.ClickException(
                f"{error.filename or 'A file'}: {error.strerror}. What was recorded before is kept. "
                "Make room or allow access, and run the same command again."
            ) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """A hands-on course in machine learning and recommender systems."""
