"""Usage: convert.py MODEL_FOLDER OUT.gguf. Writes SmolLM3's bfloat16 safetensors as a GGUF."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

folder = Path(sys.argv[1])
config = json.loads((folder / "config.json").read_text())
tokenizer = json.loads((folder / "tokenizer.json").read_text())
heads = config["num_attention_heads"]
key_heads = config["num_key_value_heads"]

out = gguf.GGUFWriter(sys.argv[2], "smollm3", use_temp_file=True)
out.add_block_count(config["num_hidden_layers"])
out.add_context_length(config["max_position_embeddings"])
out.add_embedding_length(config["hidden_size"])
out.add_feed_forward_length(config["intermediate_size"])
out.add_head_count(heads)
out.add_head_count_kv(key_heads)
out.add_rope_freq_base(config["rope_theta"])
out.add_layer_norm_rms_eps(config["rms_norm_eps"])

added = tokenizer["added_tokens"]
vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
tokens = sorted(vocabulary, key=vocabulary.get)
kinds = {t["content"]: gguf.TokenType.CONTROL if t["special"] else gguf.TokenType.USER_DEFINED for t in added}
out.add_tokenizer_model("gpt2")
out.add_tokenizer_pre("smaug-bpe")
out.add_token_list(tokens)
out.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
out.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
out.add_bos_token_id(config["bos_token_id"])
out.add_eos_token_id(config["eos_token_id"])
out.add_add_bos_token(False)


def interleave(weights, count):
    """Transformers rotates the two halves of a head; llama.cpp rotates neighbouring pairs."""
    return weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
for shard in sorted(folder.glob("*.safetensors")):
    with gguf.utility.SafetensorsLocal(shard) as tensors:
        for name, tensor in tensors.items():
            weights = gguf.dequantize(tensor.mmap_bytes(), gguf.GGMLQuantizationType.BF16).reshape(tensor.shape)
            if "q_proj" in name:
                weights = interleave(weights, heads)
            if "k_proj" in name:
                weights = interleave(weights, key_heads)
            kind = np.float16 if weights.ndim == 2 else np.float32
            out.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights.astype(kind))

out.write_header_to_file()
out.write_kv_data_to_file()
out.write_tensors_to_file()
out.close()
