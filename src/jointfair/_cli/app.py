"""The commands, and the one place where bad input becomes a message."""

import _thread
import gc
import sys
import threading
import warnings
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from jointfair._cli.commands import COMMANDS
from jointfair._cli.emit import BAD_INPUT
from jointfair._errors import InputError
from jointfair._report.escaping import plain
from jointfair._version import __version__

_AUDITING = ("audit", "compare", "demo", "explain", "merge", "run")


class _Switches:
    def get_params(self, ctx: Any) -> Any:
        """The help would show a switch's type, as though it took a value."""
        parameters = super().get_params(ctx)  # type: ignore[misc]
        for each in parameters:
            if getattr(each, "is_flag", False):
                each.metavar = ""
        return parameters


class _Group(_Switches, TyperGroup):
    pass


class _Command(_Switches, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # The parser would keep the last one, and its result would pass for both scores'.
        if self.name != "compare" and sum(a.split("=")[0] == "--score" for a in args) > 1:
            raise InputError("Give --score once. For several scores, use `jointfair compare`.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        if self.name not in _AUDITING:
            return super().invoke(ctx)
        from jointfair._head_start import head_start

        with head_start():
            return super().invoke(ctx)


app = typer.Typer(
    cls=_Group,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 done or pass, 2 bad input or usage, 3 fail, 4 inconclusive.",
)
for command in COMMANDS:
    app.command(cls=_Command)(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"jointfair {__version__}")
        raise typer.Exit


@app.callback()
def jointfair(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Audit a model's score across several sensitive attributes at once."""


def main() -> None:
    if hasattr(sys.stdout, "reconfigure"):  # a label must not crash a console that lacks its script
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *where: _say(message)
            app(prog_name="jointfair")
    except InputError as error:
        _say(error)
        sys.exit(BAD_INPUT)


def program() -> None:
    """`main`, as a process of its own."""
    # It is short and makes few cycles. Searching them out would take a tenth of a small audit.
    gc.set_threshold(100_000)
    sys.unraisablehook = _keep_ctrl_c
    try:
        main()
    finally:
        gc.freeze()


def _keep_ctrl_c(lost: Any) -> None:
    """Python drops a Ctrl-C that lands in a callback, and the compiler has many."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        threading.Timer(0.01, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(lost)


def _say(message: object) -> None:
    """A message may quote the data, whose control characters stay inert."""
    print("jointfair:", "\n".join(map(plain, str(message).split("\n"))), file=sys.stderr)
