"""The bare text model's time for some names, in batches. `engine names` compares a run with it.

Usage: python -m benchmarks.text_model MODEL_FOLDER PRECISION NAMES_FILE

It prints the seconds without the imports and the loading.
"""

import sys
import time
from pathlib import Path

BATCH_SIZE = 64


def main(folder, precision, names_file):
    import torch
    import transformers

    dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
    model = transformers.AutoModel.from_pretrained(folder, dtype=dtype).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    texts = [f"a photo of a {name}." for name in Path(names_file).read_text().splitlines()]
    length = model.config.text_config.max_position_embeddings
    start = time.perf_counter()
    for first in range(0, len(texts), BATCH_SIZE):
        batch = texts[first : first + BATCH_SIZE]
        tokens = tokenizer(batch, padding="max_length", max_length=length, return_tensors="pt")
        with torch.inference_mode():
            model.get_text_features(input_ids=tokens["input_ids"])
    print(f"Seconds: {time.perf_counter() - start}")


if __name__ == "__main__":
    main(*sys.argv[1:])
