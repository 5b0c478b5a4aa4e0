"""The list of methods, each with the settings of its `method` section.

They stand apart from the methods' code so that a recipe is checked before Keras is imported.
After a change, `python docs/make_reference.py` renews the manual's tables and the type stub.
"""

from typing import Annotated, Literal

from pydantic import Field

from keras_cbp.settings.base import Count, Fraction, Natural, Positive, Rate, Weight, setting
from keras_cbp.settings.game import GameSettings, Optimizer
from keras_cbp.settings.terms import TermSettings


class MethodSettings(TermSettings):
    weight: Weight = setting(1.0, "Of the method's own loss.")
    ramp: Weight = setting(
        0.0, "`weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp."
    )


class SourceOnly(MethodSettings):
    weight: Weight = setting(1.0, "Unused: there is no loss of its own.")


class CBP(MethodSettings):
    learning_rate: Positive = 5e-3
    weight_decay: Weight = 1e-3
    ramp: Weight = 3.0
    weight: Weight = setting(0.3, "Of the contrastive discrepancy, for the extractor.")
    head_weight: Weight = setting(0.1, "Of the contrastive discrepancy, for the heads.")
    temperature: Positive = setting(0.25, "The paper's tau.")
    logit_temperature: Positive = setting(0.1, "Logits are cosines over this.")
    width: Count = setting(256, "Of the projections.")
    negatives: Count = setting(256, "The paper's M: the batch, and then a queue.")
    loss: Literal["full", "gamma", "phi"] = setting(
        "full", "The whole discrepancy, or only `gamma` (attraction) or `phi` (repulsion)."
    )
    gradient_scaling: bool = setting(True, "Damp the gradient of settled anchors (eq. 13).")
    epsilon: Weight = setting(0.1, "An anchor is settled where its gradient is shorter than this.")
    scale: Weight = setting(1e-3, "The paper's lambda: the share of it that the extractor gets.")
    simultaneous: bool = setting(False, "Update both players from the same heads, not in turn.")


class Bottlenecked(MethodSettings):
    width: Count = setting(256, "Of the bottleneck, or of the heads' hidden layers.")
    dropout: Rate = setting(0.0, "After the bottleneck, or after the heads' first layer.")


class MCC(Bottlenecked):
    learning_rate: Positive = 5e-3
    weight_decay: Weight = 1e-3
    ramp: Weight = 1.0
    weight: Weight = setting(1.0, "Of the class confusion.")


class DAN(Bottlenecked):
    dropout: Rate = 0.5
    weight: Weight = setting(1.0, "Of the multi-kernel MMD.")


class CORAL(Bottlenecked):
    weight: Weight = setting(0.8, "Of the distance between the logits' covariances.")


class DSAN(Bottlenecked):
    ramp: Weight = 10.0
    weight: Weight = setting(0.5, "Of the MMD per class.")


class MRAN(MethodSettings):
    ramp: Weight = 10.0
    weight: Weight = setting(1.0, "Of the MMD per class, in four branches of a fine-tuned CNN.")


class DFA(Bottlenecked):
    dropout: Rate = 0.5
    entropy_weight: Weight = 0.1
    ramp: Weight = 2.0
    terms_ramp: Weight = 2.0
    weight: Weight = setting(0.05, "Of the growth of the embeddings' norm; 0 gives DFA-ENT.")
    prior_weight: Weight = setting(0.1, "Of the source features' KL from a Gaussian prior.")


class DANN(Bottlenecked):
    weight_decay: Weight = 1e-3
    ramp: Weight = 10.0
    weight: Weight = setting(1.0, "Of the domain discriminator's reversed gradient.")
    hidden: Count = setting(256, "The width of the discriminator.")


class CDAN(DANN):
    entropy_weighting: bool = setting(True, "The discriminator counts certain examples more.")


class ATM(CDAN):
    entropy_weighting: bool = False
    density_weight: Weight = setting(0.05, "Of the maximum density divergence.")


class MDD(Bottlenecked):
    dropout: Rate = 0.5
    ramp: Weight = 10.0
    weight: Weight = setting(0.1, "Of the margin disparity's reversed gradient.")
    margin: Positive = setting(4.0, "How much more the source counts in the disparity.")


class VADA(Bottlenecked):
    optimizer: Optimizer = "adam"
    learning_rate: Positive = 1e-3
    extractor_rate: Weight = 1e-4
    momentum: Rate = 0.5
    weight_decay: Weight = 0.0
    annealing: Weight = 0.0
    weight: Weight = setting(0.01, "Of domain confusion, and of the target's entropy and VAT.")
    source_weight: Weight = setting(1.0, "Of the source's virtual adversarial loss (VAT).")
    radius: Positive = setting(0.1, "Of VAT's perturbation, as a share of each input's contrast.")
    on_maps: bool = setting(False, "The discriminator reads feature maps.")


class MCD(Bottlenecked):
    dropout: Rate = 0.5
    ramp: Weight = 2.0
    weight: Weight = setting(3.0, "Of the L1 distance between the two heads.")
    balance_weight: Weight = setting(0.01, "Of a loss that evens out the target's classes.")
    repeats: Count = setting(4, "The extractor's turns in a step.")


class BCDM(MCD):
    weight: Weight = setting(0.01, "Of the two heads' joint indeterminacy.")


class STAR(MCD):
    ramp: Weight = 0.0
    balance_weight: Weight = 0.0
    repeats: Count = 5
    weight: Weight = setting(1.0, "Of the L1 distance between two draws of one head.")
    initial_spread: Annotated[float, Field(gt=0, lt=1)] = setting(
        0.1, "The standard deviation of the head's weights at the start."
    )


class DFCM(MCD):
    ramp: Weight = 0.0
    balance_weight: Weight = 0.0
    weight: Weight = setting(0.1, "Of the Frobenius norm of each head's predictions.")


class Gaussians(GameSettings):
    accumulation: Rate = setting(0.5, "The share of earlier batches in the moments.")
    ridge: Positive = setting(
        1e-2, "Times the mean variance, added to the diagonals; keeps small batches finite."
    )


class Aligned(Gaussians):
    optimizer: Optimizer = "rmsprop"
    learning_rate: Positive = 1e-3
    momentum: Rate = 0.0
    weight_decay: Weight = 0.0
    confusion: bool = setting(True, "Use the confusion network. False gives the paper's Min.")


class MinMax(Aligned, MethodSettings):
    extractor_rate: Weight = 1e-4
    # Between the moments of two batches of 36, most of the KL would be sampling noise.
    accumulation: Rate = 0.9
    ridge: Positive = 0.3
    weight: Weight = setting(0.1, "Of the KL divergence.")
    width: Natural = setting(
        64, "Of the bottleneck; 0 for none. The paper has 256, with batches of 256."
    )
    on_maps: bool = setting(False, "Align feature maps, through a convolutional confusion network.")


class GeneratedFeatures(GameSettings):
    head_start: Rate = setting(0.1, "The generator waits until this share of the steps.")
    second_stage: Rate = setting(0.75, "From this share on, only the final classifier learns.")
    generated_ratio: Positive = setting(
        10.0, "How much more an unseen class counts than a seen one, in the final classifier."
    )


class MinMaxZeroShot(Aligned, GeneratedFeatures):
    annealing: Weight = 0.0
    accumulation: Rate = 0.1
    weight: Weight = setting(0.01, "Of the KL divergence between real and generated features.")
    width: Count = setting(256, "Of the encoded and the generated features.")
    dropout: Rate = setting(0.5, "In the generator.")
    noise: Fraction = setting(1.0, "The standard deviation of the generator's noise.")


class FCLSWGAN(GeneratedFeatures):
    optimizer: Optimizer = "adam"
    learning_rate: Positive = 1e-3
    momentum: Rate = 0.5
    weight_decay: Weight = 0.0
    annealing: Weight = 0.0
    generated_ratio: Positive = 100.0
    weight: Weight = setting(1.0, "Of the generated features' cross-entropy.")
    hidden: Count = setting(256, "The width of generator and critic. The paper has 4,096.")
    penalty_weight: Weight = setting(10.0, "Of the critic's gradient penalty.")
    repeats: Count = setting(5, "The critic's turns in a step.")


class NearestAttributes(GameSettings):
    pass


class SAE(GameSettings):
    weight: Positive = setting(10.0, "The paper's lambda: of the encoder's error.")


class Generating(GameSettings):
    optimizer: Optimizer = "rmsprop"
    momentum: Rate = 0.0
    weight_decay: Weight = 0.0
    annealing: Weight = 0.0
    image_size: Annotated[int, Field(ge=8, le=512, multiple_of=4)] = setting(
        32, "The side of the images, a multiple of 4."
    )
    noise_width: Count = setting(100, "Of the generator's input.")
    filters: Count = setting(64, "Of the convolution nearest to the image, in both networks.")
    hidden: Natural = setting(0, "The width of a further dense layer in both; 0 for none.")
    repeats: Count = setting(5, "The critic's turns in a step. They share out the batch.")
    clip: Weight = setting(0.01, "The limit on the critic's weights; 0 for none.")


class WGAN(Generating):
    learning_rate: Positive = 5e-5


class MMDGAN(WGAN):
    width: Count = setting(128, "Of the codes.")
    reconstruction_weight: Weight = setting(8.0, "Of the autoencoder's squared error.")
    order_weight: Weight = setting(16.0, "Of how far generated codes exceed real ones on average.")


class ImprovedGAN(Generating):
    optimizer: Optimizer = "adam"
    learning_rate: Positive = 3e-4
    momentum: Rate = 0.5
    repeats: Count = 1
    clip: Weight = 0.0
    width: Count = setting(128, "Of the critic's features.")
    rows: Count = setting(100, "In how many projections the images of a batch are compared.")
    smoothing: Rate = setting(0.1, "The critic is taught this much doubt in real images.")


class MinMaxGenerator(Generating, Gaussians):
    optimizer: Optimizer = "adam"
    learning_rate: Positive = 1e-3
    momentum: Rate = 0.5
    annealing: Weight = 3.0
    repeats: Count = 1
    clip: Weight = 0.0
    width: Count = setting(16, "Of the critic's output, in which the Gaussians are compared.")
    accumulation: Rate = 0.0
    ridge: Positive = 0.5
    instance_noise: Weight = setting(0.3, "The standard deviation of noise added to all images.")


# For each task, a recipe's method names. Each has its settings, and a class in
# `methods/<task>/<name>.py`, which `keras_cbp` exports.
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
    "zero_shot": {
        "minmax": ("MinMaxZeroShot", MinMaxZeroShot),
        "f_clswgan": ("FCLSWGAN", FCLSWGAN),
        "nearest": ("NearestAttributes", NearestAttributes),
        "sae": ("SAE", SAE),
    },
    "generation": {
        "minmax": ("MinMaxGenerator", MinMaxGenerator),
        "improved_gan": ("ImprovedGAN", ImprovedGAN),
        "mmd_gan": ("MMDGAN", MMDGAN),
        "wgan": ("WGAN", WGAN),
    },
}
