"""What the product is timed against. `speed.py` runs this; it prints images per second.

The networks have random weights, which cost the same as trained ones.
"""

import itertools
import math
import os
import random
import sys
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, Dataset

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WORKERS = min(os.cpu_count(), 8)
BATCH = 36


def convolution(inputs, outputs, size, stride=1):
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)


class Bottleneck(nn.Module):
    def __init__(self, inputs, width, stride):
        super().__init__()
        self.branch = nn.Sequential(
            *convolution(inputs, width, 1), nn.ReLU(True),
            *convolution(width, width, 3, stride), nn.ReLU(True),
            *convolution(width, 4 * width, 1),
        )  # fmt: skip
        reshaped = inputs != 4 * width
        self.skip = nn.Sequential(*convolution(inputs, 4 * width, 1, stride) if reshaped else ())

    def forward(self, x):
        return self.branch(x).add_(self.skip(x)).relu_()


def resnet50():
    layers, inputs = [*convolution(3, 64, 7, 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1)], 64
    for width, count in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for index in range(count):
            layers.append(Bottleneck(inputs, width, 2 if index == 0 and width > 64 else 1))
            inputs = 4 * width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())


class DinoSmall(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches = nn.Conv2d(3, 384, 14, 14)
        block = nn.TransformerEncoderLayer(
            384, 6, 1536, 0, "gelu", batch_first=True, norm_first=True
        )
        self.blocks = nn.TransformerEncoder(block, 12, enable_nested_tensor=False)

    def forward(self, x):
        tokens = self.patches(x).flatten(2).transpose(1, 2)
        return self.blocks(torch.cat([tokens[:, :1], tokens], 1))[:, 0]


class Photos(Dataset):
    """Decoded and augmented image by image on the host, as torchvision's transforms do it."""

    def __init__(self, folder, training):
        self.files, self.training = sorted(Path(folder).glob("**/*.jpg")), training
        self.classes = sorted({file.parent.name for file in self.files})

    def __len__(self):
        return len(self.files)

    def __getitem__(self, index):
        image = (
            Image.open(self.files[index])
            .convert("RGB")
            .resize((256, 256), Image.Resampling.BILINEAR)
        )
        side = 256 * math.sqrt(random.uniform(0.3, 1)) if self.training else 224
        left, top = (random.uniform(0, 256 - side) if self.training else 16 for _ in range(2))
        image = image.resize(
            (224, 224), Image.Resampling.BILINEAR, (left, top, left + side, top + side)
        )
        pixels = torch.from_numpy(np.array(image)).permute(2, 0, 1).contiguous() / 255
        return (pixels - 0.45) / 0.23, self.classes.index(self.files[index].parent.name)


def batches(folder):
    loader = DataLoader(
        Photos(folder, True),
        BATCH,
        True,
        num_workers=WORKERS,
        drop_last=True,
        persistent_workers=True,
    )
    return itertools.chain.from_iterable(itertools.repeat(loader))


def rate(step, steps):
    for _ in range(max(steps // 10, 1)):
        step()
    began = time.perf_counter()
    for _ in range(steps):
        step()
    return 2 * BATCH * steps / (time.perf_counter() - began)


def dann(source, target, steps, tuned):
    """DANN in a float32 loop with a DataLoader, or the same with bfloat16 and channels last."""
    torch.backends.cudnn.benchmark = True
    layout = torch.channels_last if tuned else torch.contiguous_format
    extractor = nn.Sequential(resnet50(), nn.Linear(2048, 256), nn.BatchNorm1d(256), nn.ReLU())
    head = nn.Linear(256, 31)
    critic = nn.Sequential(
        nn.Linear(256, 1024), nn.ReLU(), nn.Linear(1024, 1024), nn.ReLU(), nn.Linear(1024, 1)
    )
    whole = nn.ModuleList([extractor, head, critic]).to(DEVICE, memory_format=layout)
    optimiser = torch.optim.SGD(whole.parameters(), 1e-3, 0.9, weight_decay=1e-3)
    is_source = (torch.arange(2 * BATCH, device=DEVICE) < BATCH).float()
    pairs = zip(batches(source), batches(target), strict=True)

    def step():
        (first, labels), (second, _) = next(pairs)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=tuned):
            features = extractor(torch.cat([first, second]).to(DEVICE, memory_format=layout))
            loss = nn.functional.cross_entropy(head(features[:BATCH]), labels.to(DEVICE))
            verdicts = critic(2 * features.detach() - features)[:, 0]
            loss = loss + nn.functional.binary_cross_entropy_with_logits(verdicts, is_source)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return loss.item()

    return rate(step, steps)


def skada(method, source, target, steps):
    """skada takes arrays, so its images are decoded beforehand and not timed."""
    import skada.deep
    from skorch.callbacks import Callback

    class Classifier(nn.Module):
        def __init__(self):
            super().__init__()
            self.features, self.head = resnet50(), nn.Linear(2048, 31)

        def forward(self, x, sample_weight=None):
            return self.head(self.features(x))

    ends = []

    class Clock(Callback):
        def on_batch_end(self, *args, **kwargs):
            ends.append(time.perf_counter())

    count = BATCH * (min(steps, 12) + 1)
    sets = Photos(source, True), Photos(target, True)
    images, labels = zip(*(each[i % len(each)] for each in sets for i in range(count)), strict=True)
    extra = {"num_features": 2048} if method == "DANN" else {}
    model = getattr(skada.deep, method)(
        Classifier(), layer_name="features", batch_size=BATCH, max_epochs=1, train_split=None,
        device=DEVICE, callbacks=[Clock()], verbose=0, **extra,
    )  # fmt: skip
    model.fit(
        torch.stack(images).numpy(), np.array(labels), sample_domain=np.repeat([1, -1], count)
    )
    return 2 * BATCH * (len(ends) - 1) / (ends[-1] - ends[0])


@torch.inference_mode()
def predict(network, folder):
    model, photos = network().to(DEVICE).eval(), Photos(folder, False)
    model(torch.zeros(32, 3, 224, 224, device=DEVICE))
    began = time.perf_counter()
    for images, _ in DataLoader(photos, 32, num_workers=WORKERS):
        model(images.to(DEVICE)).cpu()
    return len(photos) / (time.perf_counter() - began)


if __name__ == "__main__":
    name, source, target, steps = sys.argv[1:]
    peers = {
        "plain": lambda: dann(source, target, int(steps), tuned=False),
        "tuned": lambda: dann(source, target, int(steps), tuned=True),
        "skada_dann": lambda: skada("DANN", source, target, int(steps)),
        "skada_coral": lambda: skada("DeepCoral", source, target, int(steps)),
        "predict_resnet": lambda: predict(resnet50, target),
        "predict_dinov2": lambda: predict(DinoSmall, target),
    }
    print(peers[name]())
