"""Training loops to time the product against. `speed.py` runs this; it prints images per second.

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
WORKERS = min(os.process_cpu_count(), 8)
BATCH = 36


def convolution(inputs, outputs, size, stride=1, groups=1):
    layer = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
    return layer, nn.BatchNorm2d(outputs)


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


class InvertedResidual(nn.Module):
    def __init__(self, inputs, size, wide, outputs, squeezed, activation, stride):
        super().__init__()
        widen = [*convolution(inputs, wide, 1), activation(True)] if wide != inputs else []
        self.first = nn.Sequential(
            *widen, *convolution(wide, wide, size, stride, wide), activation(True)
        )
        self.gate = squeezed and nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(wide, squeezed, 1), nn.ReLU(True),
            nn.Conv2d(squeezed, wide, 1), nn.Hardsigmoid(),
        )  # fmt: skip
        self.last = nn.Sequential(*convolution(wide, outputs, 1))

    def forward(self, x):
        maps = self.first(x)
        maps = self.last(maps * self.gate(maps) if self.gate else maps)
        return maps + x if maps.shape == x.shape else maps


def mobilenet():
    """MobileNetV3-small, up to its pooled features."""
    relu, swish = nn.ReLU, nn.Hardswish
    blocks = (
        (16, 3, 16, 16, 8, relu, 2), (16, 3, 72, 24, 0, relu, 2), (24, 3, 88, 24, 0, relu, 1),
        (24, 5, 96, 40, 24, swish, 2), *[(40, 5, 240, 40, 64, swish, 1)] * 2,
        (40, 5, 120, 48, 32, swish, 1), (48, 5, 144, 48, 40, swish, 1),
        (48, 5, 288, 96, 72, swish, 2), *[(96, 5, 576, 96, 144, swish, 1)] * 2,
    )  # fmt: skip
    return nn.Sequential(
        *convolution(3, 16, 3, 2), swish(True),
        *(InvertedResidual(*block) for block in blocks),
        *convolution(96, 576, 1), swish(True), nn.AdaptiveAvgPool2d(1), nn.Flatten(),
    )  # fmt: skip


class Photos(Dataset):
    """Decoded and augmented image by image on the host, as torchvision's transforms do it."""

    def __init__(self, folder, size=224):
        self.files, self.size = sorted(Path(folder).glob("**/*.jpg")), size
        self.classes = sorted({file.parent.name for file in self.files})

    def __len__(self):
        return len(self.files)

    def __getitem__(self, index):
        image, stored = Image.open(self.files[index]).convert("RGB"), self.size * 8 // 7
        image = image.resize((stored, stored), Image.Resampling.BILINEAR)
        side = stored * math.sqrt(random.uniform(0.3, 1))
        left, top = (random.uniform(0, stored - side) for _ in range(2))
        box = (left, top, left + side, top + side)
        image = image.resize((self.size, self.size), Image.Resampling.BILINEAR, box)
        pixels = torch.from_numpy(np.array(image)).permute(2, 0, 1).contiguous() / 255
        return (pixels - 0.45) / 0.23, self.classes.index(self.files[index].parent.name)


def batches(folder):
    loader = DataLoader(
        Photos(folder), BATCH, True, num_workers=WORKERS, drop_last=True, persistent_workers=True
    )
    return itertools.chain.from_iterable(itertools.repeat(loader))


def rate(step, steps, images=2 * BATCH):
    for _ in range(max(steps // 10, 1)):
        step()
    began = time.perf_counter()
    for _ in range(steps):
        step()
    return images * steps / (time.perf_counter() - began)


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


def student(source, steps, tuned):
    """Cross-entropy on 32 images of 160 pixels, held in memory. bfloat16 would slow this down."""
    layout = torch.channels_last if tuned else torch.contiguous_format
    model = nn.Sequential(mobilenet(), nn.Linear(576, 31)).to(DEVICE, memory_format=layout)
    optimiser, photos = torch.optim.AdamW(model.parameters(), fused=tuned), Photos(source, 182)
    images, classes = next(iter(DataLoader(photos, 128, shuffle=True)))

    def step():
        rows, (top, left) = torch.randint(len(images), (32,)), torch.randint(22, (2,))
        crops = images[rows, :, top : top + 160, left : left + 160]
        logits = model(crops.to(DEVICE, memory_format=layout))
        loss = nn.functional.cross_entropy(logits, classes[rows].to(DEVICE))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return loss.item()

    return rate(step, steps, 32)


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
    sets = Photos(source), Photos(target)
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


if __name__ == "__main__":
    name, source, target, steps = sys.argv[1:]
    peers = {
        "plain": lambda: dann(source, target, int(steps), tuned=False),
        "tuned": lambda: dann(source, target, int(steps), tuned=True),
        "skada_dann": lambda: skada("DANN", source, target, int(steps)),
        "skada_coral": lambda: skada("DeepCoral", source, target, int(steps)),
        "student_plain": lambda: student(source, int(steps), tuned=False),
        "student_tuned": lambda: student(source, int(steps), tuned=True),
    }
    print(peers[name]())
