"""Does adapting do harm when classes are unbalanced, absent, or not shifted at all?

    python benchmarks/safety.py default data/office31/amazon data/office31/webcam data/office31/dslr

Every ordered pair of the given class folders is a task. Each seed draws its own subsets. Labels
shape those subsets and score the result; training never sees the target's. Prints a table of
docs/results.md.
"""

import itertools
from collections import defaultdict
from pathlib import Path

import click
import numpy as np

from keras_cbp.cli import startup
from keras_cbp.data.reading import domains, folders, tables
from keras_cbp.settings import recipes
from keras_cbp.tasks import fitting

SEEDS = (0, 1, 2)


def long_tail(images, ratio, random):
    """In a random order of classes, the share kept falls geometrically from 1 to 1 / ratio."""
    shares = np.geomspace(1, 1 / ratio, len(images))[random.permutation(len(images))]
    return {
        name: random.permutation(paths)[: max(round(share * len(paths)), 1)]
        for (name, paths), share in zip(images.items(), shares, strict=True)
    }


def half_of_the_classes(images, random):
    return {
        name: images[name] for name in random.permutation(list(images))[: (len(images) + 1) // 2]
    }


def halves(images, random):
    shuffled = {name: random.permutation(paths) for name, paths in images.items()}
    return [{name: paths[start::2] for name, paths in shuffled.items()} for start in (0, 1)]


OWN_DOMAIN = "target from the source's domain"
SCENARIOS = {
    "unchanged": lambda source, target, random: (source, target),
    "10:1 target": lambda source, target, random: (source, long_tail(target, 10, random)),
    "50:1 target": lambda source, target, random: (source, long_tail(target, 50, random)),
    "half the classes absent": lambda source, target, random: (
        source,
        half_of_the_classes(target, random),
    ),
    "10:1 source": lambda source, target, random: (long_tail(source, 10, random), target),
    OWN_DOMAIN: lambda source, target, random: halves(source, random),
}


def by_class(folder):
    images = defaultdict(list)
    for path, name in folders.label_by_folder(folder.absolute(), None).items():
        images[name].append(path)
    return images


def logistic_regression(recipe):
    from sklearn.linear_model import LogisticRegression

    from keras_cbp.runs.features import FrozenBackbone

    frame = recipe.augment.frame((recipe.backbone.size,) * 2)
    listings, classes = domains.list_source(recipe.source)
    source = domains.load_source(listings, classes, frame)
    target = domains.load([domains.list_images(recipe.target[0], "target")], classes, frame)
    features = FrozenBackbone(recipe.backbone, frame).features
    return 100 * LogisticRegression(max_iter=300).fit(features(source), source.labels).score(
        features(target), target.labels
    )


@click.command()
@click.argument("recipe")
@click.argument("places", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--one-way", is_flag=True, help="Only from the first folder to the second.")
@click.option("--set", "assignments", multiple=True)
def main(recipe, places, one_way, assignments):
    startup.start(None)
    from keras_cbp.runs.training import Workshop

    content, workshop = recipes.read(recipes.find(recipe)), Workshop()
    settings = recipes.parse_settings(assignments) | {"outputs": {"model": False, "report": False}}
    tasks = [places[:2]] if one_way else list(itertools.permutations(places, 2))
    print(
        "| | logistic regression | source only | adapted | gain | least gain |\n" + "|---" * 6 + "|"
    )
    for scenario, draw in SCENARIOS.items():
        own = list(dict(tasks).items()) if scenario == OWN_DOMAIN else tasks
        results = np.zeros((len(own), len(SEEDS), 3))
        for (row, task), seed in itertools.product(enumerate(own), SEEDS):
            name = recipes.safe_name(f"{scenario}-{task[0].name}-{task[1].name}-{seed}")
            out = Path("saved_models", f"safety-{Path(recipe).stem}", name)
            out.mkdir(parents=True, exist_ok=True)
            lists = {role: out / f"{role}.csv" for role in ("source", "target")}
            drawn = draw(*map(by_class, task), np.random.default_rng(seed))
            for file, images in zip(lists.values(), drawn, strict=True):
                tables.write_rows(
                    file, ("path", "label"), ((p, name) for name in images for p in images[name])
                )
            resolved = recipes.resolve(content, settings | lists | {"train.seed": seed})
            metrics = fitting.fit(resolved, out, workshop=workshop)
            results[row, seed] = (
                logistic_regression(resolved),
                metrics["source_only_accuracy"],
                metrics["target_accuracy"],
            )
        regression, baseline, adapted = results.mean(axis=(0, 1))
        gains = results[..., 2] - results[..., 1]
        least = gains.mean(axis=1).argmin()
        task = (
            own[least][0].name
            if scenario == OWN_DOMAIN
            else "→".join(place.name for place in own[least])
        )
        print(
            f"| {scenario} | {regression:.1f} | {baseline:.1f} | {adapted:.1f} | "
            f"{gains.mean():+.1f} ± "
            f"{gains.mean(axis=0).std(ddof=1):.1f} | {gains[least].mean():+.1f} ({task}) |",
            flush=True,
        )


if __name__ == "__main__":
    main()
