"""From a `.keras` file to the other formats, perhaps quantised. This runs on TensorFlow."""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from keras_cbp.deploy import stored
from keras_cbp.errors import InputError


def convert(source: Path, form: str, out: Path, quantize: str | None, samples: np.ndarray) -> None:
    """int8 takes its ranges from `samples`."""
    import keras

    with tempfile.TemporaryDirectory(dir=out.parent, prefix=out.name) as folder:
        np.save(Path(folder, "samples.npy"), samples)
        arguments = [str(source), form, quantize or "", folder]
        if keras.backend.backend() == "tensorflow":
            _convert(*arguments)
        else:
            _convert_in_another_process(arguments)
        Path(folder, f"model.{form}").replace(out)


def _convert_in_another_process(arguments: list[str]) -> None:
    """A process keeps its backend for good."""
    settings = {"KERAS_BACKEND": "tensorflow", "PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run(
        [sys.executable, "-m", __name__, *arguments],
        env=os.environ | settings, capture_output=True, text=True,
    )  # fmt: skip
    if result.returncode:
        reason = result.stderr.strip().rpartition("\n")[2]
        raise InputError(f"The model could not be converted: {reason}")


def _convert(source: str, form: str, quantize: str, folder: str) -> None:
    from keras_cbp.backends import adapter

    model, samples = stored.load(Path(source)), np.load(Path(folder, "samples.npy"))
    out = Path(folder, f"model.{form}")
    # The ONNX converter refuses a model that has not been called.
    model(samples[:1])
    # The converters print.
    with contextlib.redirect_stdout(io.StringIO()), adapter().exportable_gelu():
        if form == "onnx":
            _to_onnx(model, out, quantize, samples)
        else:
            saved = out.with_suffix(".saved_model")
            model.export(str(saved), format="tf_saved_model", verbose=False)
            if form == "litert":
                out.write_bytes(_to_litert(saved, quantize, samples))


def _stays_float(names: list[str]) -> list[str]:
    """Of these tensors, those behind the backbone. Flags need finer steps than eight bits have."""
    if any("backbone" in name for name in names):
        return [name for name in names if "backbone" not in name]
    return [name for name in names if "calibrator" in name or "/" not in name]


def _to_litert(saved: Path, quantize: str, samples: np.ndarray) -> bytes:
    import tensorflow as tf
    from ai_edge_litert.interpreter import Interpreter

    def converter() -> Any:
        return tf.lite.TFLiteConverter.from_saved_model(str(saved), signature_keys=["serve"])

    if not quantize:
        return converter().convert()
    quantising = converter()
    quantising.optimizations = [tf.lite.Optimize.DEFAULT]
    if quantize == "float16":
        quantising.target_spec.supported_types = [tf.float16]
        return quantising.convert()
    quantising.representative_dataset = lambda: ([image[None]] for image in samples)
    tensors = Interpreter(model_content=converter().convert()).get_tensor_details()
    options = tf.lite.experimental.QuantizationDebugOptions(
        denylisted_nodes=_stays_float([tensor["name"] for tensor in tensors])
    )
    # Only the debugger can leave chosen nodes out.
    return tf.lite.experimental.QuantizationDebugger(
        converter=quantising, debug_dataset=quantising.representative_dataset, debug_options=options
    ).get_nondebug_quantized_model()


def _to_onnx(model: Any, out: Path, quantize: str, samples: np.ndarray) -> None:
    import onnx

    model.export(str(out), format="onnx", verbose=False)
    try:
        # The converter only logs an operation that it cannot translate.
        onnx.checker.check_model(out)
    except onnx.checker.ValidationError as error:
        raise InputError(f"This backbone does not convert to ONNX: {str(error)[:200]}") from None
    if quantize == "float16":
        onnx.save(_with_half_weights(onnx.load(out)), out)
    elif quantize:
        from onnxruntime import quantization

        graph = onnx.load(out).graph
        feeds = ({graph.input[0].name: image[None]} for image in samples)

        class Samples(quantization.CalibrationDataReader):
            def get_next(self) -> Any:
                return next(feeds, None)

        quantization.quantize_static(
            out, out, Samples(), op_types_to_quantize=["Conv", "MatMul", "Gemm"], per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            # Convolutions lose their layers' names when they are fused.
            nodes_to_exclude=_stays_float([node.name for node in graph.node if "/" in node.name]),
        )  # fmt: skip


def _with_half_weights(model: Any) -> Any:
    """As in LiteRT, matrices are stored in float16 and computed with in float32."""
    from onnx import TensorProto, helper, numpy_helper

    for weight in model.graph.initializer:
        if weight.data_type == TensorProto.FLOAT and sum(size > 1 for size in weight.dims) > 1:
            name, values = weight.name, numpy_helper.to_array(weight).astype("float16")
            weight.CopyFrom(numpy_helper.from_array(values, f"{name}:half"))
            cast = helper.make_node("Cast", [weight.name], [name], to=TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    return model


if __name__ == "__main__":
    _convert(*sys.argv[1:])
