# Made by docs/make_reference.py.
# ruff: noqa: E501, I001
# fmt: off
from collections.abc import Iterable
from typing import Any, Literal

from keras import Model

from keras_cbp import callbacks as callbacks
from keras_cbp import losses as losses
from keras_cbp.backbones.loading import load_backbone as load_backbone
from keras_cbp.data.batching.pairing import pair as pair
from keras_cbp.deploy.export import export as export
from keras_cbp.deploy.predicting import predict as predict
from keras_cbp.engine.step import Phase as Phase
from keras_cbp.errors import InputError as InputError
from keras_cbp.layers.gradients import GradientScaling as GradientScaling
from keras_cbp.methods.adaptation.atm import ATM as _ATM
from keras_cbp.methods.adaptation.bcdm import BCDM as _BCDM
from keras_cbp.methods.adaptation.cbp import CBPUDA as _CBPUDA
from keras_cbp.methods.adaptation.cdan import CDAN as _CDAN
from keras_cbp.methods.adaptation.coral import CORAL as _CORAL
from keras_cbp.methods.adaptation.dan import DAN as _DAN
from keras_cbp.methods.adaptation.dann import DANN as _DANN
from keras_cbp.methods.adaptation.dfa import DFA as _DFA
from keras_cbp.methods.adaptation.dfcm import DFCM as _DFCM
from keras_cbp.methods.adaptation.dsan import DSAN as _DSAN
from keras_cbp.methods.adaptation.mcc import MCC as _MCC
from keras_cbp.methods.adaptation.mcd import MCD as _MCD
from keras_cbp.methods.adaptation.mdd import MDD as _MDD
from keras_cbp.methods.adaptation.method import Method as Method
from keras_cbp.methods.adaptation.minmax import MinMax as _MinMax
from keras_cbp.methods.adaptation.mran import MRAN as _MRAN
from keras_cbp.methods.adaptation.source_only import SourceOnly as _SourceOnly
from keras_cbp.methods.adaptation.star import STAR as _STAR
from keras_cbp.methods.adaptation.vada import VADA as _VADA
from keras_cbp.methods.generation.improved_gan import ImprovedGAN as _ImprovedGAN
from keras_cbp.methods.generation.minmax import MinMaxGenerator as _MinMaxGenerator
from keras_cbp.methods.generation.mmd_gan import MMDGAN as _MMDGAN
from keras_cbp.methods.generation.wgan import WGAN as _WGAN
from keras_cbp.methods.terms.term import Term as Term
from keras_cbp.methods.zero_shot.f_clswgan import FCLSWGAN as _FCLSWGAN
from keras_cbp.methods.zero_shot.minmax import MinMaxZeroShot as _MinMaxZeroShot
from keras_cbp.methods.zero_shot.nearest import NearestAttributes as _NearestAttributes
from keras_cbp.methods.zero_shot.sae import SAE as _SAE
from keras_cbp.reports.evaluation import evaluate as evaluate
from keras_cbp.tasks.fitting import run as run
from keras_cbp.tasks.reopening import load_model as load_model
from keras_cbp.tasks.student import shrink as shrink
from keras_cbp.tasks.sweeping import sweep as sweep

class ATM(_ATM):
    """CDAN with a loss that draws the domains together and tightens each class.

    Paper: Li et al. (2020), Maximum Density Divergence for Domain Adaptation.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        density_weight: Of the maximum density divergence.
        entropy_weighting: The discriminator counts certain examples more.
        weight: Of the domain discriminator's reversed gradient.
        hidden: The width of the discriminator.
        width: Of the bottleneck, or of the heads' hidden layers.
        dropout: After the bottleneck, or after the heads' first layer.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.ATM(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, density_weight: float = 0.05, entropy_weighting: bool = False, weight: float = 1.0, hidden: int = 256, width: int = 256, dropout: float = 0.0, ramp: float = 10.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.001, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class BCDM(_BCDM):
    """MCD's game, with a discrepancy that is zero only when both heads are certain and agree.

    Paper: Li et al. (2021), Bi-Classifier Determinacy Maximization for Unsupervised Domain
    Adaptation.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of the two heads' joint indeterminacy.
        balance_weight: Of a loss that evens out the target's classes.
        repeats: The extractor's turns in a step.
        width: Of the bottleneck, or of the heads' hidden layers.
        dropout: After the bottleneck, or after the heads' first layer.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.BCDM(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 0.01, balance_weight: float = 0.01, repeats: int = 4, width: int = 256, dropout: float = 0.5, ramp: float = 2.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.0005, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class CBPUDA(_CBPUDA):
    """Two projectors raise the contrastive discrepancy on the target; the extractor lowers it.

    Paper: Huang and Tsai (2023), Contrastive Bi-Projector for Unsupervised Domain Adaption.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of the contrastive discrepancy, for the extractor.
        head_weight: Of the contrastive discrepancy, for the heads.
        temperature: The paper's tau.
        logit_temperature: Logits are cosines over this.
        width: Of the projections.
        negatives: The paper's M: the batch, and then a queue.
        loss: The whole discrepancy, or only `gamma` (attraction) or `phi` (repulsion).
        gradient_scaling: Damp the gradient of settled anchors (eq. 13).
        epsilon: An anchor is settled where its gradient is shorter than this.
        scale: The paper's lambda: the share of it that the extractor gets.
        simultaneous: Update both players from the same heads, not in turn.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> backbone = keras_cbp.load_backbone("small_cnn")
        >>> model = keras_cbp.CBPUDA(backbone, num_classes=10, temperature=0.25)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 0.3, head_weight: float = 0.1, temperature: float = 0.25, logit_temperature: float = 0.1, width: int = 256, negatives: int = 256, loss: Literal['full', 'gamma', 'phi'] = 'full', gradient_scaling: bool = True, epsilon: float = 0.1, scale: float = 0.001, simultaneous: bool = False, ramp: float = 3.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.005, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.001, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class CDAN(_CDAN):
    """DANN whose discriminator reads the outer product of embedding and prediction.

    Paper: Long, Cao, Wang and Jordan (2018), Conditional Adversarial Domain Adaptation.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        entropy_weighting: The discriminator counts certain examples more.
        weight: Of the domain discriminator's reversed gradient.
        hidden: The width of the discriminator.
        width: Of the bottleneck, or of the heads' hidden layers.
        dropout: After the bottleneck, or after the heads' first layer.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.CDAN(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, entropy_weighting: bool = True, weight: float = 1.0, hidden: int = 256, width: int = 256, dropout: float = 0.0, ramp: float = 10.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.001, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class CORAL(_CORAL):
    """Matches the covariances of the domains' logits.

    Paper: Sun and Saenko (2016), Deep CORAL: Correlation Alignment for Deep Domain Adaptation.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of the distance between the logits' covariances.
        width: Of the bottleneck, or of the heads' hidden layers.
        dropout: After the bottleneck, or after the heads' first layer.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.CORAL(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 0.8, width: int = 256, dropout: float = 0.0, ramp: float = 0.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.0005, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class DAN(_DAN):
    """Matches the domains' embeddings by their maximum mean discrepancy.

    Paper: Long, Cao, Wang and Jordan (2015), Learning Transferable Features with Deep Adaptation
    Networks.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of the multi-kernel MMD.
        width: Of the bottleneck, or of the heads' hidden layers.
        dropout: After the bottleneck, or after the heads' first layer.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.DAN(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 1.0, width: int = 256, dropout: float = 0.5, ramp: float = 0.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.0005, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class DANN(_DANN):
    """A discriminator tells the domains apart, and its reversed gradient mixes them.

    Paper: Ganin and Lempitsky (2015), Unsupervised Domain Adaptation by Backpropagation.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of the domain discriminator's reversed gradient.
        hidden: The width of the discriminator.
        width: Of the bottleneck, or of the heads' hidden layers.
        dropout: After the bottleneck, or after the heads' first layer.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.DANN(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 1.0, hidden: int = 256, width: int = 256, dropout: float = 0.0, ramp: float = 10.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.001, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class DFA(_DFA):
    """DFA-SAFN as its released code trains: that code detaches the decoder's loss, so it is absent.

    Source features are drawn towards a Gaussian prior, and embeddings grow step by step in both
    domains. `weight=0` gives DFA-ENT.

    Paper: Wang, Chen, Lin, Sigal and de Silva (2021), Discriminative Feature Alignment: Improving
    Transferability of Unsupervised Domain Adaptation by Gaussian-guided Latent Alignment.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of the growth of the embeddings' norm; 0 gives DFA-ENT.
        prior_weight: Of the source features' KL from a Gaussian prior.
        width: Of the bottleneck, or of the heads' hidden layers.
        dropout: After the bottleneck, or after the heads' first layer.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.DFA(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 0.05, prior_weight: float = 0.1, width: int = 256, dropout: float = 0.5, ramp: float = 2.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.1, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 2.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.0005, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class DFCM(_DFCM):
    """One head is pushed to certainty on the target, and one to doubt, which the extractor undoes.

    Paper: Yu, Li, Zhu, Lu and Shen (2022), Uneven Bi-Classifier Learning for Domain Adaptation.

    Source: the code that its authors released as TL-UESTC/DFCM.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of the Frobenius norm of each head's predictions.
        balance_weight: Of a loss that evens out the target's classes.
        repeats: The extractor's turns in a step.
        width: Of the bottleneck, or of the heads' hidden layers.
        dropout: After the bottleneck, or after the heads' first layer.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.DFCM(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 0.1, balance_weight: float = 0.0, repeats: int = 4, width: int = 256, dropout: float = 0.5, ramp: float = 0.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.0005, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class DSAN(_DSAN):
    """Matches the domains class by class, weighing target images by their predictions.

    Paper: Zhu et al. (2020), Deep Subdomain Adaptation Network for Image Classification.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of the MMD per class.
        width: Of the bottleneck, or of the heads' hidden layers.
        dropout: After the bottleneck, or after the heads' first layer.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.DSAN(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 0.5, width: int = 256, dropout: float = 0.0, ramp: float = 10.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.0005, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class FCLSWGAN(_FCLSWGAN):
    """A conditional Wasserstein GAN learns features that a classifier of seen classes recognises.

    Paper: Xian, Lorenz, Schiele and Akata (2018), Feature Generating Networks for Zero-Shot
    Learning.

    Args:
        feature_width: Of the images' feature vectors.
        attributes: An array with one row per class.
        unseen: The rows of the classes that have no images.
        weight: Of the generated features' cross-entropy.
        hidden: The width of generator and critic. The paper has 4,096.
        penalty_weight: Of the critic's gradient penalty.
        repeats: The critic's turns in a step.
        head_start: The generator waits until this share of the steps.
        second_stage: From this share on, only the final classifier learns.
        generated_ratio: How much more an unseen class counts than a seen one, in the final
            classifier.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.FCLSWGAN(8, np.eye(3), unseen=[2], hidden=16, repeats=1)
        >>> model.compile()
        >>> data = keras_cbp.pair((np.eye(8, dtype="float32"), np.arange(8) % 2), batch_size=4)
        >>> history = model.fit(data, steps_per_epoch=4, verbose=0)
    """
    def __init__(self, feature_width: int, attributes: Any, unseen: Iterable[int], *, weight: float = 1.0, hidden: int = 256, penalty_weight: float = 10.0, repeats: int = 5, head_start: float = 0.1, second_stage: float = 0.75, generated_ratio: float = 100.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'adam', learning_rate: float = 0.001, extractor_rate: float = 0.001, momentum: float = 0.5, weight_decay: float = 0.0, annealing: float = 0.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class ImprovedGAN(_ImprovedGAN):
    """A GAN whose critic also sees how alike the images of a batch are, and so notices a collapse.

    Paper: Salimans, Goodfellow, Zaremba, Cheung, Radford and Chen (2016), Improved Techniques for
    Training GANs.

    Args:
        width: Of the critic's features.
        rows: In how many projections the images of a batch are compared.
        smoothing: The critic is taught this much doubt in real images.
        image_size: The side of the images, a multiple of 4.
        noise_width: Of the generator's input.
        filters: Of the convolution nearest to the image, in both networks.
        hidden: The width of a further dense layer in both; 0 for none.
        repeats: The critic's turns in a step. They share out the batch.
        clip: The limit on the critic's weights; 0 for none.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.ImprovedGAN(image_size=16, filters=8)
        >>> images = model.predict(np.zeros((4, 100)), verbose=0)
    """
    def __init__(self, *, width: int = 128, rows: int = 100, smoothing: float = 0.1, image_size: int = 32, noise_width: int = 100, filters: int = 64, hidden: int = 0, repeats: int = 1, clip: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'adam', learning_rate: float = 0.0003, extractor_rate: float = 0.001, momentum: float = 0.5, weight_decay: float = 0.0, annealing: float = 0.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class MCC(_MCC):
    """Lowers the confusion between classes in the target's predictions.

    Paper: Jin, Wang, Long and Wang (2020), Minimum Class Confusion for Versatile Domain Adaptation.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of the class confusion.
        width: Of the bottleneck, or of the heads' hidden layers.
        dropout: After the bottleneck, or after the heads' first layer.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.MCC(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 1.0, width: int = 256, dropout: float = 0.0, ramp: float = 1.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.005, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.001, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class MCD(_MCD):
    """Two heads maximise their disagreement on the target, and the extractor minimises it.

    In each step all learn the source; the heads raise `discrepancy`; the extractor lowers it,
    repeatedly.

    Paper: Saito, Watanabe, Ushiku and Harada (2018), Maximum Classifier Discrepancy for
    Unsupervised Domain Adaptation.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of the L1 distance between the two heads.
        balance_weight: Of a loss that evens out the target's classes.
        repeats: The extractor's turns in a step.
        width: Of the bottleneck, or of the heads' hidden layers.
        dropout: After the bottleneck, or after the heads' first layer.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.MCD(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 3.0, balance_weight: float = 0.01, repeats: int = 4, width: int = 256, dropout: float = 0.5, ramp: float = 2.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.0005, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class MDD(_MDD):
    """An auxiliary head agrees with the main one on the source and disagrees on the target.

    Paper: Zhang, Liu, Long and Jordan (2019), Bridging Theory and Algorithm for Domain Adaptation.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of the margin disparity's reversed gradient.
        margin: How much more the source counts in the disparity.
        width: Of the bottleneck, or of the heads' hidden layers.
        dropout: After the bottleneck, or after the heads' first layer.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.MDD(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 0.1, margin: float = 4.0, width: int = 256, dropout: float = 0.5, ramp: float = 10.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.0005, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class MMDGAN(_MMDGAN):
    """An autoencoder with a clipped encoder raises the MMD between real and generated codes.

    Paper: Li, Chang, Cheng, Yang and Póczos (2017), MMD GAN: Towards Deeper Understanding of Moment
    Matching Network.

    Args:
        width: Of the codes.
        reconstruction_weight: Of the autoencoder's squared error.
        order_weight: Of how far generated codes exceed real ones on average.
        image_size: The side of the images, a multiple of 4.
        noise_width: Of the generator's input.
        filters: Of the convolution nearest to the image, in both networks.
        hidden: The width of a further dense layer in both; 0 for none.
        repeats: The critic's turns in a step. They share out the batch.
        clip: The limit on the critic's weights; 0 for none.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.MMDGAN(image_size=16, filters=8)
        >>> images = model.predict(np.zeros((4, 100)), verbose=0)
    """
    def __init__(self, *, width: int = 128, reconstruction_weight: float = 8.0, order_weight: float = 16.0, image_size: int = 32, noise_width: int = 100, filters: int = 64, hidden: int = 0, repeats: int = 5, clip: float = 0.01, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'rmsprop', learning_rate: float = 5e-05, extractor_rate: float = 0.001, momentum: float = 0.0, weight_decay: float = 0.0, annealing: float = 0.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class MRAN(_MRAN):
    """Matches the domains class by class in four branches that read the feature maps.

    Paper: Zhu et al. (2019), Multi-Representation Adaptation Network for Cross-Domain Image
    Classification.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of the MMD per class, in four branches of a fine-tuned CNN.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.MRAN(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 1.0, ramp: float = 10.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.0005, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class MinMax(_MinMax):
    """The extractor lowers the KL between the domains' Gaussians; a confusion network raises it.

    `confusion=False` gives the paper's Min, and `entropy_weight=0.1` its Min-Max+.

    Paper: Herath, Harandi, Fernando and Nock (2019), Min-Max Statistical Alignment for Transfer
    Learning.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of the KL divergence.
        width: Of the bottleneck; 0 for none. The paper has 256, with batches of 256.
        on_maps: Align feature maps, through a convolutional confusion network.
        confusion: Use the confusion network. False gives the paper's Min.
        accumulation: The share of earlier batches in the moments.
        ridge: Times the mean variance, added to the diagonals; keeps small batches finite.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.MinMax(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 0.1, width: int = 64, on_maps: bool = False, confusion: bool = True, accumulation: float = 0.9, ridge: float = 0.3, ramp: float = 0.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'rmsprop', learning_rate: float = 0.001, extractor_rate: float = 0.0001, momentum: float = 0.0, weight_decay: float = 0.0, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class MinMaxGenerator(_MinMaxGenerator):
    """A convolutional confusion network raises the Gaussian KL between real and generated images.

    Paper: Herath, Harandi, Fernando and Nock (2019), Min-Max Statistical Alignment for Transfer
    Learning.

    Args:
        width: Of the critic's output, in which the Gaussians are compared.
        instance_noise: The standard deviation of noise added to all images.
        image_size: The side of the images, a multiple of 4.
        noise_width: Of the generator's input.
        filters: Of the convolution nearest to the image, in both networks.
        hidden: The width of a further dense layer in both; 0 for none.
        repeats: The critic's turns in a step. They share out the batch.
        clip: The limit on the critic's weights; 0 for none.
        accumulation: The share of earlier batches in the moments.
        ridge: Times the mean variance, added to the diagonals; keeps small batches finite.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.MinMaxGenerator(image_size=16, filters=8)
        >>> images = model.predict(np.zeros((4, 100)), verbose=0)
    """
    def __init__(self, *, width: int = 16, instance_noise: float = 0.3, image_size: int = 32, noise_width: int = 100, filters: int = 64, hidden: int = 0, repeats: int = 1, clip: float = 0.0, accumulation: float = 0.0, ridge: float = 0.5, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'adam', learning_rate: float = 0.001, extractor_rate: float = 0.001, momentum: float = 0.5, weight_decay: float = 0.0, annealing: float = 3.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class MinMaxZeroShot(_MinMaxZeroShot):
    """A generator learns features from class attributes; a classifier then learns all classes.

    One `fit` runs both stages. The encoder learns alone until progress reaches `head_start`, and
    with the generator until `second_stage`; after that only the final classifier learns.

    Paper: Herath, Harandi, Fernando and Nock (2019), Min-Max Statistical Alignment for Transfer
    Learning.

    Args:
        feature_width: Of the images' feature vectors.
        attributes: An array with one row per class.
        unseen: The rows of the classes that have no images.
        weight: Of the KL divergence between real and generated features.
        width: Of the encoded and the generated features.
        dropout: In the generator.
        noise: The standard deviation of the generator's noise.
        confusion: Use the confusion network. False gives the paper's Min.
        accumulation: The share of earlier batches in the moments.
        ridge: Times the mean variance, added to the diagonals; keeps small batches finite.
        head_start: The generator waits until this share of the steps.
        second_stage: From this share on, only the final classifier learns.
        generated_ratio: How much more an unseen class counts than a seen one, in the final
            classifier.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.MinMaxZeroShot(8, np.eye(3), unseen=[2], width=16)
        >>> model.compile()
        >>> data = keras_cbp.pair((np.eye(8, dtype="float32"), np.arange(8) % 2), batch_size=4)
        >>> history = model.fit(data, steps_per_epoch=4, verbose=0)
    """
    def __init__(self, feature_width: int, attributes: Any, unseen: Iterable[int], *, weight: float = 0.01, width: int = 256, dropout: float = 0.5, noise: float = 1.0, confusion: bool = True, accumulation: float = 0.1, ridge: float = 0.01, head_start: float = 0.1, second_stage: float = 0.75, generated_ratio: float = 10.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'rmsprop', learning_rate: float = 0.001, extractor_rate: float = 0.001, momentum: float = 0.0, weight_decay: float = 0.0, annealing: float = 0.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class NearestAttributes(_NearestAttributes):
    """An image goes to the class whose attributes are nearest to its features by cosine.

    It learns nothing. With SigLIP's embeddings of the names, this is SigLIP's own zero-shot rule.

    Paper: Zhai, Mustafa, Kolesnikov and Beyer (2023), Sigmoid Loss for Language Image Pre-Training.

    Args:
        feature_width: Of the images' feature vectors.
        attributes: An array with one row per class.
        unseen: The rows of the classes that have no images.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.NearestAttributes(3, np.eye(3), unseen=[2])
        >>> model.compile()
        >>> data = keras_cbp.pair((np.eye(4, 3, dtype="float32"), np.arange(4) % 2), batch_size=4)
        >>> history = model.fit(data, steps_per_epoch=1, verbose=0)
    """
    def __init__(self, feature_width: int, attributes: Any, unseen: Iterable[int], *, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.0005, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class SAE(_SAE):
    """A linear map W between features and attributes, solved in closed form when `fit` begins.

    An image goes to the class whose decoded attributes, W'a, are nearest by cosine.

    Paper: Kodirov, Xiang and Gong (2017), Semantic Autoencoder for Zero-Shot Learning.

    Args:
        feature_width: Of the images' feature vectors.
        attributes: An array with one row per class.
        unseen: The rows of the classes that have no images.
        weight: The paper's lambda: of the encoder's error.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.SAE(8, np.eye(3), unseen=[2])
        >>> model.compile()
        >>> data = keras_cbp.pair((np.eye(8, dtype="float32"), np.arange(8) % 2), batch_size=4)
        >>> history = model.fit(data, steps_per_epoch=1, verbose=0)
    """
    def __init__(self, feature_width: int, attributes: Any, unseen: Iterable[int], *, weight: float = 10.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.0005, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class STAR(_STAR):
    """MCD whose two heads are draws from one Gaussian over the last layer's weights.

    Paper: Lu, Yang, Zhu, Liu, Song and Xiang (2020), Stochastic Classifiers for Unsupervised Domain
    Adaptation.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of the L1 distance between two draws of one head.
        initial_spread: The standard deviation of the head's weights at the start.
        balance_weight: Of a loss that evens out the target's classes.
        repeats: The extractor's turns in a step.
        width: Of the bottleneck, or of the heads' hidden layers.
        dropout: After the bottleneck, or after the heads' first layer.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.STAR(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 1.0, initial_spread: float = 0.1, balance_weight: float = 0.0, repeats: int = 5, width: int = 256, dropout: float = 0.5, ramp: float = 0.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.0005, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class SourceOnly(_SourceOnly):
    """A linear head trained on the source. Unless a term is added, it never sees the target.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Unused: there is no loss of its own.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.SourceOnly(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 1.0, ramp: float = 0.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'sgd', learning_rate: float = 0.01, extractor_rate: float = 0.001, momentum: float = 0.9, weight_decay: float = 0.0005, annealing: float = 10.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class VADA(_VADA):
    """Domain confusion, low target entropy, and predictions that resist the worst small change.

    Paper: Shu, Bui, Narui and Ermon (2018), A DIRT-T Approach to Unsupervised Domain Adaptation.

    Args:
        backbone: Any built model that gives features. Maps and tokens are averaged.
        num_classes: How many classes there are.
        weight: Of domain confusion, and of the target's entropy and VAT.
        source_weight: Of the source's virtual adversarial loss (VAT).
        radius: Of VAT's perturbation, as a share of each input's contrast.
        on_maps: The discriminator reads feature maps.
        width: Of the bottleneck, or of the heads' hidden layers.
        dropout: After the bottleneck, or after the heads' first layer.
        ramp: `weight` is multiplied by 2 / (1 + exp(-ramp x progress)) - 1; 0 for no ramp.
        mcc_weight: Adds minimum class confusion.
        mcc_temperature: Softens the predictions in class confusion.
        im_weight: Adds information maximisation. It presumes balanced classes, and does harm when
            they are not.
        entropy_weight: Adds the mean entropy.
        consistency_weight: Adds the cross-entropy of an augmented view against the plain image's
            sharpened prediction, ramped up.
        teacher_weight: Adds the cross-entropy against a recipe's `teacher`, and is then 1 by
            default. In CBPUDA the teacher also picks the positive prototype.
        vote_weight: Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the
            vote also picks the positive prototype.
        vote_memory: How many images of each domain the vote remembers.
        target_shares: The target's class shares, if known, in class order. They steer the vote.
        terms_ramp: The `ramp` of the added terms.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.VADA(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """
    def __init__(self, backbone: Model, num_classes: int, *, weight: float = 0.01, source_weight: float = 1.0, radius: float = 0.1, on_maps: bool = False, width: int = 256, dropout: float = 0.0, ramp: float = 0.0, mcc_weight: float = 0.0, mcc_temperature: float = 2.5, im_weight: float = 0.0, entropy_weight: float = 0.0, consistency_weight: float = 0.0, teacher_weight: float = 0.0, vote_weight: float = 0.0, vote_memory: int = 4096, target_shares: list[float] | None = None, terms_ramp: float = 0.0, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'adam', learning_rate: float = 0.001, extractor_rate: float = 0.0001, momentum: float = 0.5, weight_decay: float = 0.0, annealing: float = 0.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...

class WGAN(_WGAN):
    """A critic with clipped weights scores real images above generated ones.

    Paper: Arjovsky, Chintala and Bottou (2017), Wasserstein GAN.

    Args:
        image_size: The side of the images, a multiple of 4.
        noise_width: Of the generator's input.
        filters: Of the convolution nearest to the image, in both networks.
        hidden: The width of a further dense layer in both; 0 for none.
        repeats: The critic's turns in a step. They share out the batch.
        clip: The limit on the critic's weights; 0 for none.
        optimizer: SGD follows PyTorch's rule, with coupled decay.
        learning_rate: Of every player but the extractor.
        extractor_rate: The learning rate of the backbone or its adapter.
        momentum: For Adam, this is beta 1.
        weight_decay: Of every player.
        annealing: Rates are multiplied by (1 + annealing x progress)^-0.75.
        averaging: Decay of a weight average, which replaces the weights at the end; 0 for none.
            Running statistics are then measured anew, on 50 batches.
        seed: Of dropout and noise. A recipe sets it from `train.seed`.
        name: The model's name.

    Example:
        >>> model = keras_cbp.WGAN(image_size=16, filters=8)
        >>> images = model.predict(np.zeros((4, 100)), verbose=0)
    """
    def __init__(self, *, image_size: int = 32, noise_width: int = 100, filters: int = 64, hidden: int = 0, repeats: int = 5, clip: float = 0.01, optimizer: Literal['sgd', 'adam', 'rmsprop'] = 'rmsprop', learning_rate: float = 5e-05, extractor_rate: float = 0.001, momentum: float = 0.0, weight_decay: float = 0.0, annealing: float = 0.0, averaging: float = 0.0, seed: int = 0, name: str | None = None) -> None: ...
