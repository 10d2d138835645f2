"""examples/llama in PyTorch: greedy tokens at batch 1, from a static cache and a CUDA graph.

    python3 bench/peers/llama.py FILE.gguf [--tokens 1,262] [-n 64] [--device cpu] [--compile]

It needs the packages pytorch and gguf. It takes the prompt's tokens and not its text, and prints
the new tokens and their rate. It computes in the weights' type, as is usual, with Q8_0 widened to
float16 and on a CPU everything to float32. Of the RoPE settings it knows only the base.
"""

import argparse
import sys
import time

import gguf
import torch
import torch.nn.functional as F

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("model")
parser.add_argument("--tokens", default="1,262", help="the prompt")
parser.add_argument("-n", type=int, default=64)
parser.add_argument("--device", default="cuda")
parser.add_argument("--compile", action="store_true", help="fuse with torch.compile")
args = parser.parse_args()
torch.set_grad_enabled(False)

file = gguf.GGUFReader(args.model)
tensors = {t.name.removesuffix(".weight"): t for t in file.tensors}
if "rope_freqs" in tensors or any(key.startswith("llama.rope.scal") for key in file.fields):
    sys.exit("RoPE scaling is not supported")
device = torch.device(args.device)
stored = tensors["blk.0.ffn_up"].tensor_type.name
dtype = torch.float32 if device.type == "cpu" else {"F32": torch.float32, "BF16": torch.bfloat16}.get(stored, torch.float16)


def setting(key, otherwise=None):
    field = file.get_field("llama." + key)
    return field.contents() if field else otherwise


def load(*names):
    """Returns the rows of some tensors, one after another."""
    parts = [torch.tensor(gguf.dequantize(tensors[name].data, tensors[name].tensor_type)) for name in names]
    return torch.cat(parts).squeeze(0).to(device, dtype)


width, heads = setting("embedding_length"), setting("attention.head_count")
kv_heads, features = setting("attention.head_count_kv", heads), setting("attention.key_length", width // heads)
epsilon = setting("attention.layer_norm_rms_epsilon")
prompt = [int(token) for token in args.tokens.split(",")]
positions = torch.arange(len(prompt) + args.n, device=device)
frequencies = setting("rope.freq_base", 10000.0) ** (-torch.arange(0, features, 2, device=device) / features)
angles = torch.outer(positions, frequencies)
cosines, sines = angles.cos().to(dtype), angles.sin().to(dtype)

embedding, output_norm = load("token_embd"), load("output_norm")
output = load("output") if "output" in tensors else embedding
groups = ["attn_norm", "attn_q attn_k attn_v", "attn_output", "ffn_norm", "ffn_gate ffn_up", "ffn_down"]
layers = [
    [load(*(f"blk.{i}.{name}" for name in group.split())) for group in groups]
    + [torch.zeros(1, kv_heads, len(positions), features, device=device, dtype=dtype) for _ in range(2)]
    for i in range(setting("block_count"))
]
token, position = (torch.zeros(1, dtype=torch.long, device=device) for _ in range(2))


def step():
    """Feeds token at position, and replaces both with the next."""
    x, cos, sin = embedding[token], cosines[position], sines[position]
    seen = (positions <= position).view(1, 1, 1, -1)
    for attention_norm, qkv, merge, feed_norm, gate_up, down, keys, values in layers:
        y = F.linear(F.rms_norm(x, (width,), attention_norm, epsilon), qkv).view(1, -1, 1, features)
        a, b = y[:, :-kv_heads, :, 0::2], y[:, :-kv_heads, :, 1::2]
        turned = torch.stack((a * cos - b * sin, a * sin + b * cos), -1).flatten(-2)
        keys.index_copy_(2, position, turned[:, heads:])
        values.index_copy_(2, position, y[:, -kv_heads:])
        queries = turned[:, :heads].view(1, kv_heads, -1, features)  # those that share keys, side by side
        x = x + F.linear(F.scaled_dot_product_attention(queries, keys, values, seen).reshape(1, -1), merge)
        gate, up = F.linear(F.rms_norm(x, (width,), feed_norm, epsilon), gate_up).chunk(2, -1)
        x = x + F.linear(F.silu(gate) * up, down)
    token.copy_(F.linear(F.rms_norm(x, (width,), output_norm, epsilon), output).argmax(-1))
    position.add_(1)


if args.compile:
    step = torch.compile(step)
step()  # builds the kernels
if device.type == "cuda":
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    step = graph.replay

position.zero_()
for known in prompt[:-1]:
    token.fill_(known)
    step()
token.fill_(prompt[-1]).item()  # waits
start, made = time.perf_counter(), []
for _ in range(args.n):
    step()
    made.append(token.item())
print(*made)
print(f"{args.n / (time.perf_counter() - start):.1f} tokens/s", file=sys.stderr)
