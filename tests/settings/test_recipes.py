import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_cbp import InputError
from keras_cbp.settings import recipes, yaml_files
from keras_cbp.settings.adaptation import AdaptationRecipe

pytestmark = pytest.mark.once


def resolve(*assignments, name="default"):
    return recipes.resolve(recipes.read(recipes.find(name)), recipes.parse_settings(assignments))


def aliases(levels, width):
    lines = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * width)}]" for n in range(levels))
    return "\n".join(["a0: &a0 [x]", *lines])


def from_text(folder, text):
    (folder / "r.yaml").write_bytes(text.encode())
    return resolve(name=folder / "r.yaml")


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("method.temprature=1", "Did you mean 'temperature'"),
        ("method.name=cbq", "Did you mean 'cbp'"),
        ("method.loss=gama", "Did you mean 'gamma'"),
        ("trian.steps=1", "Did you mean 'train'"),
        ("steps=1", "Did you mean 'train.steps'"),
        ("tau=1", "Did you mean 'method.temperature'"),
        ("method=DANN", "Did you mean 'dann'"),
        ("backbone=resnet50", "Did you mean 'timm/resnet50.tv_in1k'"),
        ("method.seed=1", "Did you mean 'train.seed'"),
        ("backbone.name=smal_cnn", "Did you mean 'small_cnn'"),
        ("augment.keras_cv={RandAugmnt: {}}", "Did you mean 'RandAugment'"),
        ("method.temperature=0", "greater than 0"),
        ("method.temperature=0,25", "valid number"),
        ("method.temperature=nan", "finite"),
        ("train.steps=true", "must be a number"),
        ("method.name=mran", "feature maps"),
        ("train.steps", "KEY=VALUE"),
        ("train.batch_size=1000000000", "less than or equal to 65536"),
        ("unseen=3", "belongs to 'task: zero_shot'"),
        ("score.count=50", "belongs to 'task: generation'"),
        ("method.smoth=false", "Did you mean 'smooth'"),
        ("describe=a leaf", "needs {}"),
        ("train" + ".steps" * 2000 + "=1", "train.steps"),
    ],
)
def test_mistakes_name_the_nearest_right_thing(assignment, message):
    with pytest.raises(InputError, match=message):
        resolve(assignment)


def test_another_method_starts_from_its_own_defaults():
    method = resolve("method.weight=2", "method.name=dann").method
    assert method == type(method)(weight=2)
    assert resolve("method.name=cbp").method == resolve(name="frozen_cbp").method


@pytest.mark.parametrize(
    ("assignments", "method"),
    [
        ([], "solver"),
        (["method.smooth=false", "describe={} on a leaf"], "solver"),
        (["backbone.frozen=false"], "cbp"),
        (["backbone.frozen_stages=2"], "cbp"),
        (["backbone=small_cnn"], "cbp"),
        (["method.temperature=0.5"], "cbp"),
    ],
)
def test_what_no_name_means(assignments, method):
    recipe = resolve(*assignments)
    assert recipe.method_name == method
    assert method == "solver" or recipe.method == resolve(*assignments, name="frozen_cbp").method


def test_a_recipe_that_names_only_data_is_the_default(tmp_path):
    assert from_text(tmp_path, "source: lab\n") == resolve("source=lab")
    plain = from_text(tmp_path, "method: {temperature: 0.5}\n")
    assert (plain.method_name, plain.method.vote_weight) == ("cbp", 0)
    assert "dinov2" in plain.backbone.name


@pytest.mark.parametrize(
    ("name", "frame"),
    [("default", ((224, 224), False)), ("light", ((256, 256), True))],
)
def test_a_backbone_sees_images_framed_as_it_was_trained(name, frame):
    assert resolve(name=name).frame == frame


def test_a_name_alone_stands_for_its_section(tmp_path):
    recipe = from_text(tmp_path, "backbone: small_cnn\nmethod: dann\n")
    assert recipe == resolve("backbone.name=small_cnn", "method.name=dann")


def test_an_untrained_backbone_is_trained_and_faster():
    recipe = resolve("backbone.name=small_cnn")
    assert resolve().backbone.frozen and not recipe.backbone.frozen
    assert recipe.method.extractor_rate == 10 * resolve(name="frozen_cbp").method.extractor_rate


def test_as_windows_editors_save_it(tmp_path):
    text = "\ufeffclasses: [no, 010, 7]\r\n\r\nmethod:\r\n  name: dan\r\n  weight: 1e-3\r\n"
    recipe = from_text(tmp_path, text)
    assert list(recipe.classes) == ["no", "010", "7"] and recipe.method.weight == 0.001


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train: {steps: 1}\ntrain: {seed: 1}", "line 2: 'train' is given twice"),
        ("train:\n\tsteps: 1", "not tabs"),
        ('source: "C:\\Users\\me"', "single quotes"),
        ("source: !!python/object/apply:os.getcwd []", "could not determine a constructor"),
        ("source:\xa0lab\ntarget: field", "no-break space"),
        ("extends: r.yaml", "extends itself"),
        ("", "keys and values"),
        pytest.param("source: " + "[" * 2000 + "]" * 2000, "nest more than 20", id="deep"),
        pytest.param(aliases(12, 9), "over 100,000 values", id="aliases"),
        pytest.param(aliases(50, 1), "nest more than 20", id="deep by aliases"),
        ("source: &a [*a]", "within what it names"),
        pytest.param("#" * 10**6 + "#", "larger than", id="large"),
    ],
)
def test_bad_files(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        from_text(tmp_path, text)


@pytest.mark.parametrize(
    "file", sorted(recipes.SHIPPED.rglob("*.yaml")), ids=lambda file: file.stem
)
def test_a_resolved_recipe_reads_back_the_same(file):
    recipe = resolve("classes={'1e3': 'no', b: '007'}", name=file)
    again = recipes.resolve(yaml_files.parse(yaml_files.render(recipe.dump()), "dump"), {})
    assert again.dump() == recipe.dump()


KEYS = st.sampled_from(
    [
        *AdaptationRecipe.keys(),
        "unseen",
        "score",
        "name",
        "steps",
        "keras_cv",
        "frozen",
        "extends",
        3,
    ]
)
VALUES = st.recursive(
    st.sampled_from([None, True, -1, 2, 0.5, "", "cbp", "zero_shot"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@given(st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_content_is_read_or_refused_clearly(tmp_path_factory, content):
    try:
        assert from_text(tmp_path_factory.getbasetemp(), yaml_files.render(content)).train.steps > 0
    except InputError as error:
        assert str(error)
