"""A settings class as a command's flags. Each flag is the keyword of the same name."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

from jointfair._errors import InputError
from jointfair._settings.fields import OUTPUT, REQUIRED, Setting, Settings

Data = Annotated[
    list[str],
    Argument(
        metavar="FILE",
        help="CSV, Parquet, Arrow, JSON Lines, Excel, Stata, SAS or SPSS; - for standard input.",
        show_default=False,
    ),
]


def output_flag(name: str, help: str) -> Any:
    return Option(name, help=help, metavar="PATH", rich_help_panel=OUTPUT)


Html = Annotated[str | None, output_flag("--html", "Write the report as one page.")]
Markdown = Annotated[str | None, output_flag("--markdown", "Write its first page as Markdown.")]
Json = Annotated[
    str | None, output_flag("--json", "Save the result; - writes only JSON to standard output.")
]


def with_flags(settings: type[Settings]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command a flag for each setting. Its `**keywords` get those that the user typed."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        fields = {name: field for name, field in settings.fields().items() if field.flag}
        argument, *outputs, _ = inspect.signature(command).parameters.values()

        def run(**flags: Any) -> None:
            for name, field in fields.items():
                if (value := flags.pop(name)) is not None:
                    parse = field.flag and field.flag.parse
                    flags[name] = parse(value) if parse else value
                if flags.pop(f"no_{name}", False):
                    if name in flags:
                        typed = name.replace("_", "-")
                        raise InputError(f"Give either --{typed} or --no-{typed}.")
                    flags[name] = False
            command(**flags)

        parameters = [argument, *(_parameter(*item) for item in fields.items())]
        for name, field in fields.items():
            if field.flag and field.flag.off:
                off = Option(
                    f"--no-{name.replace('_', '-')}",
                    help=field.flag.off,
                    rich_help_panel=field.flag.panel,
                )
                kind = inspect.Parameter.KEYWORD_ONLY
                parameters.append(
                    inspect.Parameter(
                        f"no_{name}", kind, default=False, annotation=Annotated[bool, off]
                    )
                )
        parameters += [each.replace(kind=each.KEYWORD_ONLY) for each in outputs]
        run.__name__, run.__doc__ = command.__name__, command.__doc__
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        vars(run)["__signature__"] = inspect.Signature(parameters)
        return run

    return decorate


def _parameter(name: str, field: Setting[Any, Any]) -> inspect.Parameter:
    flag, required = field.flag, field.default is REQUIRED
    assert flag is not None
    option = Option(
        *(flag.names or [f"--{name.replace('_', '-')}"]),
        help=flag.help or field.help,
        metavar=flag.metavar,
        rich_help_panel=flag.panel,
        show_default=not required
        and field.default is not None
        and flag.kind is not bool
        and str(field.default),
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=REQUIRED if required else None,
        annotation=Annotated[flag.kind if required else flag.kind | None, option],
    )
