"""What all adaptation methods share."""

from typing import Any, ClassVar

import keras
from keras import ops

from keras_cbp import losses
from keras_cbp.backbones import pooling, rewriting
from keras_cbp.backends import Tensor
from keras_cbp.data.batching.pairing import Pair
from keras_cbp.engine.game import in_float32
from keras_cbp.engine.step import EXTRACTOR, Phase, Tensors
from keras_cbp.errors import InputError
from keras_cbp.layers import networks
from keras_cbp.layers.statistics import per_domain, unrecorded
from keras_cbp.layers.views import as_rgb, drawn_for, view
from keras_cbp.layers.vote import NeighbourVote
from keras_cbp.methods.classifier import ClassifierGame
from keras_cbp.settings.game import GameSettings
from keras_cbp.settings.methods import TERMS, Bottlenecked

DOMAINS = ("source", "target")
# Until then the class centres rest on too few images for their votes to be worth keeping.
_VOTE_WARM_UP = 0.04
# Pseudo-labels start at chance, so the terms that rest on them ramp up.
_PSEUDO_LABEL_RAMP = 10.0


class Method(ClassifierGame):
    """A backbone with heads. Subclass it to add a method; `docs/adding-a-method.md` shows how.

    As it stands it has a bottleneck, a linear head and one phase, in which everything lowers the
    source's cross-entropy plus `adaptation_loss`.

    Args:
        backbone: Any built Keras model that gives features. Maps and tokens are averaged.
        num_classes: How many classes the source has.
        **settings: The keys of a recipe's `method` section.

    Example:
        >>> class MeanMatching(keras_cbp.Method):
        ...     def adaptation_loss(self, embedded, logits, batch):
        ...         source, target = (keras.ops.mean(each, axis=0) for each in embedded)
        ...         return keras.ops.mean((source - target) ** 2)
        >>> model = MeanMatching(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings: ClassVar[type[GameSettings]] = Bottlenecked

    def __init__(self, backbone: keras.Model, num_classes: int, **settings: Any) -> None:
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
            if self.settings.vote_weight:
                self.voters = NeighbourVote(
                    width, num_classes, self.settings.vote_memory, self._shares()
                )

    def _shares(self) -> list[float] | None:
        shares = self.settings.target_shares
        if shares is not None and (len(shares) != self.num_classes or not sum(shares)):
            raise InputError(
                f"target_shares must give {self.num_classes} shares, in the classes' order."
            )
        return shares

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

    def embedding(self, outputs: Any) -> Tensor:
        """What the report's t-SNE shows."""
        features = pooling.features_of(outputs)
        plain = hasattr(self, "bottleneck") and len(self.bottleneck.input.shape) == 2
        return self.bottleneck(features) if plain else features

    def inspect(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.run_backbone(self._view(inputs), False)
        return self.probabilities(outputs), self.embedding(outputs)

    @property
    def adaptation_weight(self) -> Tensor:
        return self.tuned["weight"] * self.ramp(self.settings.ramp)

    def shared_loss(
        self, source: list[Tensor], target: list[Tensor], features: Tensors, batch: Tensors
    ) -> Tensor:
        """Cross-entropy on the source and the chosen terms on the target, over all heads."""
        errors = (ops.mean(losses.cross_entropy(logits, batch["labels"])) for logits in source)
        total = self.log("classification", sum(errors))
        for name in TERMS:
            if target and getattr(self.settings, f"{name}_weight"):
                weight = self.tuned[f"{name}_weight"] * self.ramp(self.settings.terms_ramp)
                total = total + weight * self.log(name, self._term(name, target, features))
        if "votes" in features:
            self.log("vote_trust", ops.mean(ops.sum(features["votes"], axis=1)))
        if len(target) == 2:
            same = ops.equal(ops.argmax(target[0], -1), ops.argmax(target[1], -1))
            self.log("agreement", ops.mean(ops.cast(same, "float32")))
        regularised = (weight for weight in self.backbone.trainable_weights if weight.regularizer)
        return sum((weight.regularizer(weight) for weight in regularised), total)

    def _term(self, name: str, heads: list[Tensor], features: Tensors) -> Tensor:
        """One of `TERMS`, summed over the heads' logits on the target."""

        def on_pseudo_labels(errors: Tensor) -> Tensor:
            return self.ramp(_PSEUDO_LABEL_RAMP) * ops.mean(errors)

        if name == "consistency":
            plain = ops.mean(ops.softmax(ops.stack(heads)), axis=0)
            outputs = {"features": features["augmented"], "maps": features.get("augmented_maps")}
            return len(heads) * on_pseudo_labels(
                losses.consistency(plain, self.probabilities(outputs))
            )
        of_head = {
            "mcc": lambda logits: losses.class_confusion(logits, self.tuned["mcc_temperature"]),
            "im": losses.information_maximisation,
            "vote": lambda logits: on_pseudo_labels(
                losses.cross_entropy(logits, features["votes"])
            ),
            "entropy": lambda logits: ops.mean(losses.entropy(logits)),
        }
        return sum(map(of_head[name], heads))

    def open(self, pair: Pair) -> None:
        if self.uses_target and not pair.has_target:
            raise InputError(f"{type(self).__name__} needs a target: pair(source, target).")
        pair.open(self.image_size, self.num_classes)

    def prepare(self, batch: Tensors) -> Tensors:
        def augmented(domain: str) -> Tensor:
            return self._view(batch[domain], *drawn_for(batch, domain))

        if self.settings.consistency_weight:
            batch["augmented"], batch["target"] = augmented("target"), self._view(batch["target"])
        elif self.uses_target:
            batch["target"] = augmented("target")
        batch["source"] = augmented("source")
        return batch

    def extract(self, batch: Tensors, reads: tuple[str, ...] | None) -> Tensors:
        if not self.uses_target or reads == ("target",):
            domain = "target" if self.uses_target else "source"
            return {domain: pooling.features_of(self.run_backbone(batch[domain], True))}
        inputs = (self._as_input(batch[domain]) for domain in DOMAINS)
        outputs = dict(zip(DOMAINS, per_domain(self.backbone, *inputs), strict=True))
        if self.settings.consistency_weight:
            with unrecorded(self.backbone):
                outputs["augmented"] = self.run_backbone(batch["augmented"], True)
        features = {domain: pooling.features_of(each) for domain, each in outputs.items()}
        if self.uses_maps:
            features |= {
                f"{domain}_maps": pooling.maps_of(each) for domain, each in outputs.items()
            }
        if self.settings.vote_weight:
            warm = self.progress > _VOTE_WARM_UP
            features["votes"] = self.voters.vote(
                features["source"], features["target"], batch, warm
            )
        return features

    def typical_inputs(self, batch: Tensors) -> Tensor:
        return batch["target" if self.uses_target else "source"]

    def call(self, inputs: Any, training: bool = False) -> Tensor:
        # Keras probes a model that has unused layers with a training batch.
        inputs = inputs["source"] if isinstance(inputs, dict) else inputs
        return self.probabilities(self.run_backbone(self._view(inputs), training))

    def classifier(self) -> keras.Model:
        """The trained network alone, on the backbone's input: float32, and of stock layers."""
        inputs = keras.Input(self.example_shape)
        with in_float32():
            outputs = self.deployed_probabilities(self.run_backbone(inputs))
            return rewriting.portable(keras.Model(inputs, outputs, name="classifier"))

    def deployed_probabilities(self, outputs: Any) -> Tensor:
        """Override this where `probabilities` cannot keep to stock layers."""
        return self.probabilities(outputs)

    def _view(self, examples: Tensor, *drawn: Tensor) -> Tensor:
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
    def from_config(cls, config: dict[str, Any]) -> "Method":
        config = dict(config)
        backbone = keras.saving.deserialize_keras_object(config.pop("backbone"))
        weights = backbone.weights
        for index in config.pop("frozen"):
            weights[index].trainable = False
        return cls(backbone, **config)
