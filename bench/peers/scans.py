"""The sweep's scans of segments, as a PyTorch user would write them.

    python3 bench/peers/scans.py

PyTorch has no scan by keys, so that is a scan of the whole buffer, less its value before each run. Both
round at every step. It prints the median time of each, on the GPU's clock.
"""

import statistics

import torch


def by_keys(x, keys):
    sums = x.cumsum(0)
    _, run, lengths = keys.unique_consecutive(return_inverse=True, return_counts=True)
    return sums - (sums - x)[lengths.cumsum(0) - lengths][run]


def microseconds(work, rounds=15, repeats=10):
    start, end, times = torch.cuda.Event(True), torch.cuda.Event(True), []
    for _ in range(rounds + 1):
        start.record()
        for _ in range(repeats):
            work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1000 / repeats)
    return statistics.median(times[1:])


keys = torch.randint(1 << 18, (1 << 24,), dtype=torch.int32, device="cuda").sort().values
for dtype in torch.float32, torch.float64:
    x = torch.rand(1 << 24, dtype=dtype, device="cuda")
    rows = x[: 512 * 32000].view(512, 32000)
    print(dtype, f"512x32000: {microseconds(lambda: rows.cumsum(1)):.0f} µs")
    print(dtype, f"2^24 in 2^18 runs: {microseconds(lambda: by_keys(x, keys)):.0f} µs")
