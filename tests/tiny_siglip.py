"""A tiny random SigLIP with both towers and a tokenizer, in Hugging Face's layout."""

import json

import numpy as np
from helpers import write_siglip
from safetensors.numpy import load_file, save_file

WORDS = "<pad> <eos> <unk> this is a an photo of with leaf healthy rust cat dog .".split()
LENGTH = 12


def write_siglip_with_text(folder, words=WORDS, pad="<pad>"):
    """For images of 28 pixels; vectors have 16 values. Other words than `words` are alike."""
    write_siglip(folder)
    layers = {"final_layer_norm": (8,), "head": (16, 8)}
    for block in ("encoder.layers.0", "encoder.layers.1"):
        layers |= {f"{block}.self_attn.{part}_proj": (8, 8) for part in ("q", "k", "v", "out")}
        layers |= {f"{block}.layer_norm{number}": (8,) for number in (1, 2)}
        layers |= {f"{block}.mlp.fc1": (24, 8), f"{block}.mlp.fc2": (8, 24)}
    shapes = {"embeddings.token_embedding.weight": (4000, 8)}
    shapes["embeddings.position_embedding.weight"] = (LENGTH, 8)
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    random = np.random.default_rng(1)
    weights = load_file(folder / "model.safetensors")
    for name, shape in shapes.items():
        weights[f"text_model.{name}"] = random.normal(0, 0.6, shape).astype("float32")
    save_file(weights, folder / "model.safetensors")

    config = json.loads((folder / "config.json").read_text())
    config["text_config"] = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
    vocabulary = {word: number for number, word in enumerate(words)}
    first, second = ({"Sequence": {"id": each, "type_id": 0}} for each in "AB")
    end = {"SpecialToken": {"id": "<eos>", "type_id": 0}}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "<unk>"},
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [first, end],
            "pair": [first, second, end],
            "special_tokens": {
                "<eos>": {"id": "<eos>", "ids": [vocabulary["<eos>"]], "tokens": ["<eos>"]}
            },
        },
    }
    files = {"config": config, "tokenizer": tokenizer, "tokenizer_config": {"pad_token": pad}}
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder
