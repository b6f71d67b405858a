"""From files to features, against the plain transformers pipeline in float32 and other runtimes.

Usage: python -m benchmarks.embedding_speed [--space dinov2] [--photos 200] [--peers] [--cap VNNI]

The peers need `pip install onnx onnxruntime`. They get the product's decoding and pooling.
"""

import argparse
import os
import sys
import time
import warnings

import numpy as np
import torch
import transformers
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.coco_study import WORK, data_folder
from search_or_label.features import hardware
from search_or_label.features.decoding import decode, to_jpeg
from search_or_label.features.embedder import in_threads, pooled, square
from search_or_label.features.embedding import ImageTower
from search_or_label.features.runtimes import open_embedder
from search_or_label.features.weights import model_folder, precision_and_size
from search_or_label.settings.inputs import DEFAULT_MODELS, Space

# What oneDNN, PyTorch and MKL are held to. ONNX Runtime cannot be held.
CAPS = {
    "VNNI": ("AVX512_CORE_VNNI", "avx512", "AVX512_E1"),
    "AVX-512": ("AVX512_CORE", "avx512", "AVX512"),
    "AVX2": ("AVX2", "avx2", "AVX2"),
}
CAPPED_BY = ("ONEDNN_MAX_CPU_ISA", "ATEN_CPU_CAPABILITY", "MKL_ENABLE_INSTRUCTIONS")


def copies(paths):
    return in_threads(lambda path: to_jpeg(decode(path)), paths, ahead=256)


def product(folder, precision, size=None):
    embedder = open_embedder(folder, precision, size)
    return lambda paths: embedder.embed_photos(copies(paths))


def plain(folder):
    options = {"dtype": torch.float32, "device": hardware.device()}
    pipeline = transformers.pipeline("image-feature-extraction", folder, **options)
    pipeline.model = getattr(pipeline.model, "vision_model", pipeline.model)
    return lambda paths: [pipeline(Image.open(path).convert("RGB"), pool=True) for path in paths]


def peers(folder):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    onnxruntime.disable_telemetry_events()
    tower = ImageTower(transformers.AutoModel.from_pretrained(folder), folder, None).eval()
    exact, rounded = (WORK / f"{folder.name}-{kind}.onnx" for kind in ("float32", "int8"))
    example = torch.zeros(1, tower.side, tower.side, 3, dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(tower, example, exact, input_names=["squares"], dynamo=False)
        quantize_dynamic(exact, rounded, op_types_to_quantize=["MatMul"], per_channel=True)
        in_torch = torch.ao.quantization.quantize_dynamic(tower, {torch.nn.Linear})

    def with_onnx(path):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = hardware.threads()
        session = onnxruntime.InferenceSession(path, options)
        return lambda squares: session.run(None, {"squares": squares})[0]

    def method(infer):
        return lambda paths: np.concatenate(
            [
                pooled(infer(square(copy, tower.side)[None].copy()), tower.gives_tokens)[:, 0]
                for copy in copies(paths)
            ]
        )

    return {
        "ONNX Runtime, float32": method(with_onnx(exact)),
        "ONNX Runtime, int8": method(with_onnx(rounded)),
        "PyTorch, int8": method(torch.no_grad()(lambda rgb: in_torch(torch.tensor(rgb)).numpy())),
        "PyTorch, bfloat16": product(folder, "bfloat16"),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--space", choices=DEFAULT_MODELS, default="dinov2")
    parser.add_argument("--model", help="in place of the space's own")
    parser.add_argument("--photos", type=int, default=200)
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--cap", choices=CAPS, help="measure as an older processor")
    chosen = parser.parse_args()
    if chosen.cap and CAPPED_BY[0] not in os.environ:
        os.environ.update(zip(CAPPED_BY, CAPS[chosen.cap], strict=True))
        os.execv(sys.executable, sys.orig_argv)
    paths = sorted((data_folder("coco") / "photos").iterdir())[: chosen.photos]
    space = Space(name=chosen.space, model=chosen.model)
    folder, (precision, _) = model_folder(space.model), precision_and_size(space)
    methods = {"plain": plain(folder), f"product, {precision}": product(folder, precision)}
    methods |= peers(folder) if chosen.peers else {}

    # NumPy's threads would spin beside those of each runtime.
    threadpool_limits(1, "blas")
    first = {name: embed(paths[:8]) for name, embed in methods.items()}
    exact, seconds = product(folder, "float32")(paths[:8]), dict.fromkeys(methods, 0.0)
    # The methods take turns, so that a change in the machine's speed is felt by all.
    for turn in np.array_split(paths, chosen.turns):
        for name, embed in methods.items():
            start = time.perf_counter()
            embed(turn)
            seconds[name] += time.perf_counter() - start
    print(f"{chosen.space} on {hardware.device()}, {hardware.instructions()}")
    for name, spent in seconds.items():
        likeness = "" if name == "plain" else f", cosine {(first[name] * exact).sum(1).mean():.4f}"
        speed = f"{len(paths) / spent:.1f} a second, {seconds['plain'] / spent:.2f} times"
        print(f"{name}: {speed}{likeness}")


if __name__ == "__main__":
    main()
