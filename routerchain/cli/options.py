"""Options that several commands share."""

from typing import Annotated, Literal

import typer

DEFAULT_CATALOG = "experts"

CatalogOption = Annotated[
    str,
    typer.Option(
        "--catalog", "-c", help="A folder, a JSON or YAML file, or: experts, tutor, support."
    ),
]
ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model",
        "-m",
        help="provider:name, or 'local'. Otherwise the catalog's, then ROUTERCHAIN_MODEL.",
    ),
]
EncoderOption = Annotated[
    str | None,
    typer.Option(
        "--encoder",
        help="english, multilingual, a hub id, a folder or provider:name. Otherwise the catalog's, "
        "then ROUTERCHAIN_ENCODER, then the one for the catalog's language.",
    ),
]
RouterOption = Annotated[
    Literal["cascade", "embedding", "llm"], typer.Option("--router", help="How to decide.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
JudgeOption = Annotated[
    str | None,
    typer.Option(help="With --answers: the model for 'judge' sentences. Otherwise --model."),
]
RefreshOption = Annotated[
    bool, typer.Option("--refresh", help="With --answers: ask again, whatever is cached.")
]
ConcurrencyOption = Annotated[
    int | None, typer.Option(min=1, help="With --answers: the tests at once. Otherwise 8.")
]
TestedRouterOption = Annotated[
    Literal["cascade", "embedding", "llm"] | None,
    typer.Option(
        "--router",
        help="How to decide. Otherwise embedding, or with --answers the cascade, as for serve.",
    ),
]
LearnOption = Annotated[
    str | None,
    typer.Option(
        "--learn",
        envvar="ROUTERCHAIN_LEARN",
        help="The SQLite file or postgresql:// URL that keeps what the router learns.",
    ),
]
