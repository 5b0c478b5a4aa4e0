"""The `method` section: each method's settings. `docs/methods.md` explains them."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from keras_cbp.settings.base import Count, Fraction, Natural, Positive, Rate, Weight
from keras_cbp.settings.game import GameSettings

Optimizer = Literal["sgd", "adam", "rmsprop"]

TERMS = ("mcc", "im", "vote", "entropy", "consistency")


class MethodSettings(GameSettings):
    """`weight` scales the method's own adaptation loss. The terms can be added to any method."""

    weight: Weight = 1.0
    ramp: Weight = 0.0
    mcc_weight: Weight = 0.0
    mcc_temperature: Positive = 2.5
    im_weight: Weight = 0.0
    entropy_weight: Weight = 0.0
    consistency_weight: Weight = 0.0
    vote_weight: Weight = 0.0
    vote_memory: Annotated[int, Field(ge=8)] = 4096
    target_shares: list[Weight] | None = None
    terms_ramp: Weight = 0.0

    @model_validator(mode="after")
    def _shares_are_used(self) -> "MethodSettings":
        require_vote_for(self.target_shares, self)
        return self

    @property
    def has_terms(self) -> bool:
        return any(getattr(self, f"{term}_weight") for term in TERMS)


def require_vote_for(shares: object, method: GameSettings) -> None:
    if shares and not getattr(method, "vote_weight", 0):
        raise ValueError("target_shares steer the neighbour vote: set method.vote_weight to 1.")


class SourceOnly(MethodSettings):
    pass


class CBP(MethodSettings):
    learning_rate: Positive = 5e-3
    weight_decay: Weight = 1e-3
    weight: Weight = 0.3
    head_weight: Weight = 0.1
    ramp: Weight = 3.0
    temperature: Positive = 0.25
    logit_temperature: Positive = 0.1
    width: Count = 256
    negatives: Count = 256
    loss: Literal["full", "gamma", "phi"] = "full"
    gradient_scaling: bool = True
    epsilon: Weight = 0.1
    scale: Weight = 1e-3
    simultaneous: bool = False


class Bottlenecked(MethodSettings):
    width: Count = 256
    dropout: Rate = 0.0


class MCC(Bottlenecked):
    learning_rate: Positive = 5e-3
    weight_decay: Weight = 1e-3


class DAN(Bottlenecked):
    dropout: Rate = 0.5


class CORAL(Bottlenecked):
    weight: Weight = 0.8


class DSAN(Bottlenecked):
    weight: Weight = 0.5
    ramp: Weight = 10.0


class MRAN(MethodSettings):
    ramp: Weight = 10.0


class DFA(Bottlenecked):
    dropout: Rate = 0.5
    weight: Weight = 0.05
    entropy_weight: Weight = 0.1
    prior_weight: Weight = 0.1


class DANN(Bottlenecked):
    weight_decay: Weight = 1e-3
    ramp: Weight = 10.0
    hidden: Count = 256


class CDAN(DANN):
    entropy_weighting: bool = True


class ATM(CDAN):
    entropy_weighting: bool = False
    density_weight: Weight = 0.05


class MDD(Bottlenecked):
    dropout: Rate = 0.5
    weight: Weight = 0.1
    ramp: Weight = 10.0
    margin: Positive = 4.0


class VADA(Bottlenecked):
    optimizer: Optimizer = "adam"
    learning_rate: Positive = 1e-3
    extractor_rate: Weight = 1e-4
    momentum: Rate = 0.5
    weight_decay: Weight = 0.0
    annealing: Weight = 0.0
    weight: Weight = 0.01
    source_weight: Weight = 1.0
    radius: Positive = 0.1
    on_maps: bool = False


class TwoHeads(Bottlenecked):
    dropout: Rate = 0.5
    balance_weight: Weight = 0.01
    repeats: Count = 4


class MCD(TwoHeads):
    weight: Weight = 3.0


class BCDM(TwoHeads):
    weight: Weight = 0.01


class STAR(TwoHeads):
    balance_weight: Weight = 0.0
    repeats: Count = 5
    initial_spread: Annotated[float, Field(gt=0, lt=1)] = 0.1


class DFCM(TwoHeads):
    weight: Weight = 0.1
    balance_weight: Weight = 0.0


class Aligned(GameSettings):
    """What the three uses of min-max alignment share. Without `confusion` it is Min."""

    optimizer: Optimizer = "rmsprop"
    learning_rate: Positive = 1e-3
    momentum: Rate = 0.0
    weight_decay: Weight = 0.0
    confusion: bool = True
    accumulation: Rate = 0.5
    ridge: Positive = 1e-2


class MinMax(Aligned, MethodSettings):
    extractor_rate: Weight = 1e-4
    weight: Weight = 1e-2
    width: Natural = 64
    on_maps: bool = False


class MinMaxZeroShot(Aligned):
    annealing: Weight = 0.0
    weight: Weight = 0.01
    accumulation: Rate = 0.1
    width: Count = 256
    dropout: Rate = 0.5
    noise: Fraction = 1.0
    head_start: Rate = 0.1
    second_stage: Rate = 0.75
    generated_ratio: Positive = 10.0


class SAE(GameSettings):
    weight: Positive = 10.0


class Generating(GameSettings):
    optimizer: Optimizer = "rmsprop"
    momentum: Rate = 0.0
    weight_decay: Weight = 0.0
    annealing: Weight = 0.0
    image_size: Annotated[int, Field(ge=8, le=512, multiple_of=4)] = 32
    noise_width: Count = 100
    filters: Count = 64
    hidden: Natural = 0
    repeats: Count = 5
    clip: Weight = 0.01


class WGAN(Generating):
    learning_rate: Positive = 5e-5


class MinMaxGenerator(Generating):
    optimizer: Optimizer = "adam"
    learning_rate: Positive = 1e-3
    momentum: Rate = 0.5
    annealing: Weight = 3.0
    repeats: Count = 1
    clip: Weight = 0.0
    width: Count = 16
    accumulation: Rate = 0.0
    ridge: Positive = 0.5
    instance_noise: Weight = 0.3


# For each task, a recipe's method names, with the class that `keras_cbp` exports for each.
METHODS: dict[str, dict[str, tuple[str, type[GameSettings]]]] = {
    "adaptation": {
        "cbp": ("CBPUDA", CBP),
        "minmax": ("MinMax", MinMax),
        "source_only": ("SourceOnly", SourceOnly),
        "atm": ("ATM", ATM),
        "bcdm": ("BCDM", BCDM),
        "cdan": ("CDAN", CDAN),
        "coral": ("CORAL", CORAL),
        "dan": ("DAN", DAN),
        "dann": ("DANN", DANN),
        "dfa": ("DFA", DFA),
        "dfcm": ("DFCM", DFCM),
        "dsan": ("DSAN", DSAN),
        "mcc": ("MCC", MCC),
        "mcd": ("MCD", MCD),
        "mdd": ("MDD", MDD),
        "mran": ("MRAN", MRAN),
        "star": ("STAR", STAR),
        "vada": ("VADA", VADA),
    },
    "zero_shot": {"minmax": ("MinMaxZeroShot", MinMaxZeroShot), "sae": ("SAE", SAE)},
    "generation": {"minmax": ("MinMaxGenerator", MinMaxGenerator), "wgan": ("WGAN", WGAN)},
}
