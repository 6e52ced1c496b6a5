"""The `tablewright-finetune` command. Heavy imports wait until a command needs them."""

import asyncio
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from app.problems import ServiceError
from app.settings import StartError, load_settings
from evals.errors import EvalError
from finetune.errors import FinetuneError
from llms.errors import ModelUnavailable

DEFAULT_BASE = "meta-llama/Llama-3.2-3B-Instruct"
DATA, TRAINED, EXPORTED = (Path("validator") / name for name in ("data", "trained", "exported"))
DEFAULT_GENERATED = 2000
_EXTRA = ("torch", "transformers", "peft")

cli = typer.Typer(
    help="Tune a validator with LoRA: data, then train, evaluate and export.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Seed = Annotated[int, Option(min=0, max=2**32 - 1)]
Base = Annotated[str, Option(help="A model on the hub, or a folder.")]
Data = Annotated[Path, Option(file_okay=False, help="The folder of examples.")]
Trained = Annotated[Path, Option(file_okay=False, help="The folder of the training run.")]


@cli.command()
def data(
    sources: Annotated[
        list[Path] | None,
        Argument(exists=True, help="Files or folders of questions, and folders of evaluation runs."),
    ] = None,
    held_out: Annotated[
        list[Path] | None,
        Option(exists=True, help="Like a source, but never trained on. By default a fifth of the tables."),
    ] = None,
    tenant: Annotated[
        list[str] | None,
        Option(help="Also learn from the answers that this tenant marked. '' is a service without keys."),
    ] = None,
    out: Data = DATA,
    generated: Annotated[
        int | None,
        Option(min=0, max=100_000, help=f"Questions to make up: {DEFAULT_GENERATED} if there is no source."),
    ] = None,
    sample: Annotated[int | None, Option(min=1, help="At most this many questions from each file.")] = None,
    changes: Annotated[int, Option(min=0, max=8, help="Wrong programs for each right one.")] = 2,
    seed: Seed = 0,
) -> None:
    """Make right and wrong examples, split by table. No model is needed."""
    from finetune.data import make_examples, save_examples
    from finetune.examples import check_replaceable
    from finetune.marked import marked_examples

    if generated is None:
        generated = 0 if sources or tenant else DEFAULT_GENERATED
    check_replaceable(out)
    marked = [each for name in tenant or [] for each in asyncio.run(marked_examples(load_settings(), name))]
    examples = make_examples(
        sources or [], held_out or [], marked, generated=generated, most=sample, changes=changes, seed=seed
    )
    save_examples(examples, out)


@cli.command()
def check_base(base: Base = DEFAULT_BASE) -> None:
    """Find out whether the base model can be had, without fetching its weights."""
    from finetune.network import base_config

    print(f"{base} can be had. Its architecture is {base_config(base)['model_type']}.")


@cli.command()
def train(
    data: Data = DATA,
    out: Trained = TRAINED,
    base: Base = DEFAULT_BASE,
    epochs: Annotated[float, Option(min=0.001, max=100)] = 1,
    learning_rate: Annotated[float, Option(min=1e-7, max=0.1)] = 3e-4,
    rank: Annotated[int, Option(min=1, max=256)] = 8,
    top_layers: Annotated[
        int | None, Option(min=1, help="Tune only this many of the last layers, which is quicker.")
    ] = None,
    batch: Annotated[int, Option(min=1, max=1024, help="Examples in a step, about.")] = 12,
    start_from: Annotated[
        Path | None,
        Option(
            exists=True, file_okay=False, help="A run to tune further. It sets the base, rank and layers."
        ),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Train the adapter. A run found in --out is resumed."""
    from finetune.recipe import Recipe
    from finetune.training import train_adapter

    recipe = Recipe(
        base=base,
        epochs=epochs,
        learning_rate=learning_rate,
        rank=rank,
        top_layers=top_layers,
        batch=batch,
        start_from=start_from,
        seed=seed,
    )
    train_adapter(recipe, data, out)


@cli.command()
def evaluate(
    data: Data = DATA,
    trained: Trained = TRAINED,
    false_alarms: Annotated[
        float, Option(min=0, max=1, help="The share of right programs that may be rejected.")
    ] = 0.02,
    untuned: Annotated[bool, Option(help="Also measure the base model without the adapter.")] = True,
) -> None:
    """Choose the thresholds on the validation tables, and give the rates on the test tables."""
    from finetune.evaluation import evaluate_adapter

    print(evaluate_adapter(data, trained, false_alarms, with_untuned=untuned).as_markdown())


@cli.command()
def export(
    trained: Trained = TRAINED,
    out: Annotated[Path, Option(file_okay=False, help="For TABLEWRIGHT_VALIDATOR_ADAPTER.")] = EXPORTED,
    embedded_base: Annotated[
        str | None,
        Option(help="The base as a GGUF repository or file, for the embedded server."),
    ] = None,
) -> None:
    """Write the adapter for vLLM and, as GGUF, for the embedded server, with its threshold and card."""
    from finetune.exporting import export_adapter

    export_adapter(trained, out, embedded_base)
    print(f"Exported. To use it, set TABLEWRIGHT_VALIDATOR_ADAPTER={out.resolve()}")


@cli.command()
def check_export(folder: Annotated[Path, Argument()] = EXPORTED) -> None:
    """Find out whether this release can use an export, and whose programs it may reject."""
    from app.validator_card import ValidatorCard

    writers = ", ".join(ValidatorCard.read(folder).earned) or "no model"
    print(f"{folder} can be used. It has earned a say over the programs of {writers}.")


def main() -> None:
    try:
        cli()
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA:
            raise
        sys.exit(f"Error: this needs {error.name}. In the checkout, run: pip install '.[finetune]'")
    except (FinetuneError, EvalError, ModelUnavailable, ServiceError, StartError, OSError) as error:
        sys.exit(f"Error: {error}")
