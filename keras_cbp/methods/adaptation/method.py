"""What all adaptation methods share."""

from importlib import import_module
from typing import Annotated, Any, ClassVar

import keras
from keras import ops

from keras_cbp.backbones import pooling, rewriting
from keras_cbp.backends import Tensor
from keras_cbp.data.batching.pairing import Pair
from keras_cbp.engine.game import in_float32
from keras_cbp.engine.step import EXTRACTOR, Phase, Tensors
from keras_cbp.errors import InputError
from keras_cbp.layers import networks
from keras_cbp.layers.statistics import per_domain
from keras_cbp.layers.views import as_rgb, drawn_for, view
from keras_cbp.methods.adaptation import labelled
from keras_cbp.methods.classifier import ClassifierGame
from keras_cbp.methods.terms.term import Term
from keras_cbp.settings.game import GameSettings
from keras_cbp.settings.methods import Bottlenecked
from keras_cbp.settings.terms import TERMS

DOMAINS = ("source", "target")


class Method(ClassifierGame):
    """A backbone with heads. Subclass it to add a method; `docs/adding-a-method.md` shows how.

    As it stands it has a bottleneck, a linear head and one phase, in which everything lowers the
    source's cross-entropy plus `adaptation_loss`.

    Example:
        >>> class MeanMatching(keras_cbp.Method):
        ...     def adaptation_loss(self, embedded, logits, batch):
        ...         source, target = (keras.ops.mean(each, axis=0) for each in embedded)
        ...         return keras.ops.mean((source - target) ** 2)
        >>> model = MeanMatching(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings: ClassVar[type[GameSettings]] = Bottlenecked
    Terms: ClassVar[tuple[type[Term], ...]] = tuple(
        getattr(import_module(f"keras_cbp.methods.terms.{key}"), name)
        for key, name in TERMS.items()
    )

    def __init__(
        self,
        backbone: Annotated[
            keras.Model, "Any built model that gives features. Maps and tokens are averaged."
        ],
        num_classes: Annotated[int, "How many classes there are."],
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        shape = rewriting.input_shape(backbone)
        if not shape:
            raise InputError("Build the backbone first: start it with a keras.Input.")
        self.backbone, self.num_classes = backbone, num_classes
        self.example_shape = shape
        self.image_size = (shape[0], shape[1]) if len(shape) == 3 and all(shape) else None
        for weight in backbone.trainable_weights:
            # keras-hub's DINOv2 loses changes to this weight when it is saved.
            if weight.name == "interpolated_position_embeddings":
                weight.trainable = False
        outputs = self.run_backbone(keras.Input(shape))
        maps = pooling.maps_of(outputs)
        if self.uses_maps and maps is None:
            raise InputError(
                f"{type(self).__name__} reads feature maps here, so it needs a convolutional "
                "backbone that is fine-tuned (backbone.frozen: false)."
            )
        self.maps_shape = () if maps is None else tuple(maps.shape[1:])
        width = pooling.features_of(outputs).shape[-1]
        with in_float32():
            self.build_heads(width)
            chosen = (term for term in self.Terms if self.tuned.is_on(f"{term.key}_weight"))
            self.terms = [term(self.settings, width, num_classes) for term in chosen]

    @property
    def uses_maps(self) -> bool:
        return getattr(self.settings, "on_maps", False)

    @property
    def uses_target(self) -> bool:
        return True

    def build_heads(self, width: int) -> None:
        """Create every layer besides the backbone, built, as attributes."""
        hidden = networks.hidden_layer(self.settings.width, self.settings.dropout)
        self.bottleneck = networks.chain(width, *hidden)
        self.head = networks.linear(self.settings.width, self.num_classes)

    def players(self) -> dict[str, list[keras.Layer]]:
        heads = [layer for layer in self.layers if layer is not self.backbone]
        return {EXTRACTOR: [self.backbone], "heads": heads}

    def phases(self) -> list[Phase]:
        return [Phase("joint", (EXTRACTOR, "heads"), self.joint_loss)]

    def joint_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        embedded, logits = self.embed(features)
        own = self.log("adaptation", self.adaptation_loss(embedded, logits, batch))
        return (
            self.shared_loss([logits[0]], [logits[1]], features, batch)
            + self.adaptation_weight * own
        )

    def adaptation_loss(self, embedded: Any, logits: Any, batch: Tensors) -> Tensor:
        """The method's own loss, from (source, target) pairs of bottleneck outputs and logits."""
        raise NotImplementedError

    def embed(self, features: Tensors) -> tuple[Any, Any]:
        embedded = per_domain(self.bottleneck, features["source"], features["target"])
        return embedded, per_domain(self.head, *embedded)

    def probabilities(self, outputs: Any) -> Tensor:
        """The prediction from the backbone's outputs, in stock layers and `keras.ops` alone."""
        return ops.softmax(self.head(self.bottleneck(pooling.features_of(outputs))))

    def head_logits(self, outputs: Any) -> list[Tensor]:
        """Each head's own prediction. Override this where `probabilities` joins several."""
        return [ops.log(self.probabilities(outputs) + 1e-30)]

    def embedding(self, outputs: Any) -> Tensor:
        """What the report's t-SNE shows."""
        features = pooling.features_of(outputs)
        plain = hasattr(self, "bottleneck") and len(self.bottleneck.input.shape) == 2
        return self.bottleneck(features) if plain else features

    def inspect(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        outputs = self.run_backbone(self.view(inputs), False)
        return self.probabilities(outputs), self.embedding(outputs), pooling.features_of(outputs)

    @property
    def adaptation_weight(self) -> Tensor:
        return self.tuned["weight"] * self.ramp(self.settings.ramp)

    def shared_loss(
        self, source: list[Tensor], target: list[Tensor], features: Tensors, batch: Tensors
    ) -> Tensor:
        """Cross-entropy on all labelled images, and the chosen terms, over all heads' logits."""
        errors = (self.classification_loss(logits, batch) for logits in source)
        total = self.log("classification", sum(errors))
        if "labelled" in features:
            total = total + self.log("labelled", labelled.loss(self, features, batch))
        for term in self.terms if target else ():
            weight = self.tuned[f"{term.key}_weight"] * self.ramp(self.settings.terms_ramp)
            total = total + weight * self.log(term.key, term.loss(self, target, features, batch))
        if len(target) == 2:
            same = ops.equal(ops.argmax(target[0], -1), ops.argmax(target[1], -1))
            self.log("agreement", ops.mean(ops.cast(same, "float32")))
        regularised = (weight for weight in self.backbone.trainable_weights if weight.regularizer)
        return sum((weight.regularizer(weight) for weight in regularised), total)

    def target_beliefs(self, logits: Tensor, features: Tensors) -> Tensor:
        """The terms' pseudo-labels, and the probabilities of `logits` as far as those abstain."""
        beliefs = ops.softmax(logits)
        for term in reversed(self.terms):
            if (rows := term.pseudo_labels(features)) is not None:
                beliefs = rows + (1 - ops.sum(rows, axis=1, keepdims=True)) * beliefs
        return beliefs

    def open(self, pair: Pair) -> None:
        if self.uses_target and not pair.has_target:
            raise InputError(f"{type(self).__name__} needs a target: pair(source, target).")
        super().open(pair)

    def prepare(self, batch: Tensors) -> Tensors:
        given = dict(batch)
        for role in ("source", "labelled", *(["target"] if self.uses_target else [])):
            if role in given:
                batch[role] = self.view(given[role], *drawn_for(given, role))
        for term in self.terms:
            batch |= term.prepare(self, batch, given)
        return batch

    def extract(self, batch: Tensors, reads: tuple[str, ...] | None) -> Tensors:
        if reads == ("target",):
            return {"target": pooling.features_of(self.run_backbone(batch["target"], True))}
        features = labelled.extract(self, batch) if "labelled" in batch else {}
        if not self.uses_target:
            return features | self.as_features("source", self.run_backbone(batch["source"], True))
        inputs = (self._as_input(batch[domain]) for domain in DOMAINS)
        for domain, outputs in zip(DOMAINS, per_domain(self.backbone, *inputs), strict=True):
            features |= self.as_features(domain, outputs)
        for term in self.terms:
            features |= term.extract(self, features, batch)
        return features

    def as_features(self, role: str, outputs: Any) -> Tensors:
        """The backbone's outputs as entries of `features`."""
        maps = {f"{role}_maps": pooling.maps_of(outputs)} if self.uses_maps else {}
        return {role: pooling.features_of(outputs)} | maps

    def as_outputs(self, role: str, features: Tensors) -> Tensors:
        """The reverse, for `probabilities` and `head_logits`."""
        return {"features": features[role], "maps": features.get(f"{role}_maps")}

    def typical_inputs(self, batch: Tensors) -> Tensor:
        return batch["target" if self.uses_target else "source"]

    def call(self, inputs: Any, training: bool = False) -> Tensor:
        # Keras probes a model that has unused layers with a training batch.
        inputs = inputs["source"] if isinstance(inputs, dict) else inputs
        return self.probabilities(self.run_backbone(self.view(inputs), training))

    def classifier(self, with_features: bool = False) -> keras.Model:
        """The trained network alone, on the backbone's input: float32, and of stock layers.

        `with_features` adds the backbone's pooled features as a second output.
        """
        inputs = keras.Input(self.example_shape)
        with in_float32():
            extracted = self.run_backbone(inputs)
            outputs = self.deployed_probabilities(extracted)
            if with_features:
                outputs = [outputs, pooling.features_of(extracted)]
            return rewriting.portable(keras.Model(inputs, outputs, name="classifier"))

    def deployed_probabilities(self, outputs: Any) -> Tensor:
        """Override this where `probabilities` cannot keep to stock layers."""
        return self.probabilities(outputs)

    def view(self, examples: Tensor, *drawn: Tensor) -> Tensor:
        """Examples as the backbone takes them: plain, or with the augmentation that was drawn."""
        if len(self.example_shape) != 3:
            return examples
        if self.example_shape[-1] == 3:
            examples = as_rgb(examples)
        elif len(examples.shape) == 3:
            examples = examples[..., None]
        return view(examples, self.image_size, *drawn)

    def _as_input(self, examples: Tensor) -> Any:
        # A bare keras-hub DINOv2 takes {"images": ...}.
        structure = getattr(self.backbone, "input", None)
        return dict.fromkeys(structure, examples) if isinstance(structure, dict) else examples

    def run_backbone(self, examples: Tensor, training: bool | None = None) -> Any:
        mode = {} if training is None else {"training": training}
        return self.backbone(self._as_input(examples), **mode)

    def get_config(self) -> dict[str, Any]:
        weights = self.backbone.weights
        return super().get_config() | {
            "backbone": keras.saving.serialize_keras_object(self.backbone),
            "num_classes": self.num_classes,
            # Keras keeps the flags of layers, but not those of single weights.
            "frozen": [index for index, weight in enumerate(weights) if not weight.trainable],
        }

    @classmethod
    def _construct(cls, config: dict[str, Any]) -> Method:
        backbone = keras.saving.deserialize_keras_object(config.pop("backbone"))
        weights = backbone.weights
        for index in config.pop("frozen"):
            weights[index].trainable = False
        return cls(backbone, **config)
