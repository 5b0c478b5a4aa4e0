"""The product through its Python API. `speed.py` runs this; it prints images per second."""

import sys
import time

import keras_cbp
from keras_cbp.deploy.classifying import Classifier, items_in
from keras_cbp.deploy.stored import open_model


def fit(source, target, backbone, steps):
    """The first epoch, of one step, compiles."""
    import keras

    data = keras_cbp.pair(source, target, batch_size=36)
    model = keras_cbp.CBPUDA(keras_cbp.load_backbone(backbone), len(data.classes))
    model.compile()
    ends = []
    clock = keras.callbacks.LambdaCallback(
        on_epoch_end=lambda *_: ends.append(time.perf_counter()),
        on_epoch_begin=lambda *_: ends.append(time.perf_counter()),
    )
    for count in (1, int(steps)):
        model.fit(data, steps_per_epoch=count, callbacks=[clock], verbose=0)
    return 72 * int(steps) / (ends[-1] - ends[-2])


def predict(run, folder):
    """From the first result on, so without loading and compiling, and with decoding."""
    model = open_model(run)
    print(model.description["features"]["precision"])
    batches = Classifier(model).stream(items_in(folder, model, "input"))
    counts, times = zip(*((len(items), time.perf_counter()) for items, _ in batches), strict=True)
    return sum(counts[1:]) / (times[-1] - times[0])


if __name__ == "__main__":
    print({"fit": fit, "predict": predict}[sys.argv[1]](*sys.argv[2:]))
