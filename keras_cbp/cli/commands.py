"""The program's commands."""

import click

from keras_cbp import progress
from keras_cbp.cli import labelling, shrinking, training, using


@click.group(
    context_settings={"help_option_names": ["-h", "--help"]},
    commands=[
        training.fit, training.sweep, using.predict, using.evaluate, using.export, using.generate,
        labelling.label, shrinking.shrink,
    ],
)  # fmt: skip
@click.version_option(package_name="keras-cbp")
def commands() -> None:
    """Train a classifier on labelled images from one place, for unlabelled ones from another.

    \b
    Try:       keras-cbp fit quickstart
    Own data:  keras-cbp fit --source lab/ --target field/
    """


@commands.command("recipes")
def list_recipes() -> None:
    """List the shipped recipes."""
    from keras_cbp.settings import recipes

    for folder, heading in (
        ("", "To start from"),
        ("benchmarks", "Benchmarks"),
        ("studies", "Studies"),
    ):
        click.echo(f"{heading}:")
        for file in sorted((recipes.SHIPPED / folder).glob("*.yaml")):
            title = file.read_text(encoding="utf-8").splitlines()[0]
            click.echo(f"  {file.stem:<24}{title.lstrip('# ')}")
        click.echo()
    click.echo(f"They are in {recipes.SHIPPED}.")


@commands.command("cache")
@click.option("--clear", is_flag=True, help="Delete it. It fills again as needed.")
def show_cache(clear: bool) -> None:
    """Show or clear the cache of decoded images, features and compiled programs."""
    from keras_cbp.data import cache

    budget = cache.budget()
    if clear:
        cache.clear()
    folders = cache.usage()
    with progress.shown():
        for each in folders:
            progress.say(f"{each.size / 1e6:10.1f} MB  {each.folder.parent.name:<9} {each.about}")
        used = sum(each.size for each in folders)
        progress.say(f"{used / 1e9:.2f} of {budget / 1e9:g} GB used in {cache.root()}")
