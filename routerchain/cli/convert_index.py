"""`routerchain convert-index`: a FAISS index that LangChain saved, in our format."""

from pathlib import Path
from typing import Annotated

import typer

from routerchain.cli.output import fail, say
from routerchain.evaluation.wording import counted

app = typer.Typer()


@app.command("convert-index")
def convert_index(
    paths: Annotated[
        list[Path], typer.Argument(help="Folders made by save_local, or .pkl files.", exists=True)
    ],
) -> None:
    """Convert FAISS indexes that LangChain saved. Their pickles are read as data, and kept."""
    from routerchain.chains.faiss.saving import convert

    for path in paths:
        files = sorted(path.glob("*.faiss")) if path.is_dir() else [path]
        if not files:
            fail(f"{path} has no .faiss file. Name the folder of an index, or a .pkl file.")
        for file in files:
            index = file.with_suffix(".faiss")
            count = convert(file.with_suffix(".pkl") if file == index else file)
            if count is None:
                say(f"{index} is already converted.")
            else:
                call = f"FAISS.load_local({str(index.parent)!r}, embeddings, {index.stem!r})"
                say(f"Wrote {counted(count, 'document')} to {index}. Open it with {call}.")
