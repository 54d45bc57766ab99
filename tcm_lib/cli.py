"""The `tcm` command. Each file in `commands` holds the function of the same name."""

import io
import pkgutil
import signal
import sys
from importlib import import_module

import typer

from tcm_lib import commands
from tcm_lib.core.errors import InputError

app = typer.Typer(
    help="Machine learning for traditional Chinese medicine. For research, never clinical advice.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(commands.__path__):
    if not module.name.startswith("_"):
        app.command()(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a GBK console lacks some characters
            stream.reconfigure(errors="backslashreplace")
    # Unwind as Ctrl-C does, so that no draft is left behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
