"""Frozen features as a PyTorch user would compute them. `speed.py` runs this.

peers_transformers.py features MODEL PRECISION FOLDER    prints images per second
peers_transformers.py fit MODEL PRECISION SOURCE TARGET OUT
"""

import os
import pickle
import sys
import time
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image
from torch.utils.data import DataLoader

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BATCH = 64 if DEVICE == "cuda" else 8


def load(name, precision):
    kind = transformers.SiglipVisionModel if "siglip" in name else transformers.AutoModel
    return kind.from_pretrained(name, dtype=getattr(torch, precision)).to(DEVICE).eval()


def pixels_of(files):
    def read(file):
        image = Image.open(file)
        image.draft("RGB", (448, 448))
        return np.array(image.convert("RGB").resize((224, 224), Image.Resampling.BICUBIC))

    return torch.from_numpy(np.stack([read(file) for file in files])).permute(0, 3, 1, 2)


@torch.inference_mode()
def features(model, files):
    """Batch by batch. With few cores, worker processes only take them from the network."""
    workers = min(os.process_cpu_count() // 4, 8)
    for pixels in DataLoader(files, BATCH, num_workers=workers, collate_fn=pixels_of):
        values = (pixels.to(DEVICE) / 127.5 - 1).to(model.dtype)
        yield model(pixel_values=values).pooler_output.float().cpu().numpy()


def files_in(folder):
    return sorted(file for file in Path(folder).rglob("*") if file.is_file())


def rate(name, precision, folder):
    """From the first result on, as the product is timed."""
    batches = features(load(name, precision), files_in(folder))
    counts, times = zip(*((len(each), time.perf_counter()) for each in batches), strict=True)
    print(sum(counts[1:]) / (times[-1] - times[0]))


def fit(name, precision, source, target, out):
    """A logistic regression and its predictions: no adaptation, and no report."""
    from sklearn.linear_model import LogisticRegression

    model, known, new = load(name, precision), files_in(source), files_in(target)
    x, unlabelled = (np.concatenate(list(features(model, files))) for files in (known, new))
    probe = LogisticRegression(max_iter=1000).fit(x, [file.parent.name for file in known])
    model.save_pretrained(out)
    Path(out, "probe.pickle").write_bytes(pickle.dumps(probe))
    lines = map("{},{}".format, new, probe.predict(unlabelled), strict=True)
    Path(out, "predictions.csv").write_text("\n".join(lines))


if __name__ == "__main__":
    {"features": rate, "fit": fit}[sys.argv[1]](*sys.argv[2:])
