"""Times CUDA tensors beside torchmetrics and beside a copy to the host, and checks that the answers agree.

python -m bench.gpu                                   # on a card
python -m bench.gpu --device cpu --most-rows 100000   # only to see that the script runs
"""

import argparse
import time
from functools import partial

import numpy as np
import torch
from torchmetrics.functional.classification import binary_auroc

import rocsweep as rs
from bench import data
from rocsweep.engines.torch import tensors
from tests.gpu.pretend import Pretend

# By name: our function, its options, and the number to compare.
WORK = {
    "AUC": ("roc_auc_score", {}, float),
    "Average precision": ("average_precision_score", {}, float),
    "Confusion matrix": ("confusion_matrix", {}, lambda matrix: matrix[1, 1]),
    "Default report": ("evaluate", {}, lambda report: report["log_loss"].value),
    "Report with intervals": ("evaluate", {"confidence_level": 0.95}, lambda report: report["roc_auc"].low),
}


def measure(call, device):
    """The result, the best time in seconds, and the most device memory beyond the input, in MiB."""
    on_card, times = device.type == "cuda", []
    if on_card:
        torch.cuda.reset_peak_memory_stats(device)
    before = torch.cuda.memory_allocated(device) if on_card else 0
    while len(times) < 2 or (sum(times[1:]) < 1 and len(times) < 30):
        start = time.perf_counter()
        result = call()
        if on_card:
            torch.cuda.synchronize(device)
        times.append(time.perf_counter() - start)
    return result, min(times), (torch.cuda.max_memory_allocated(device) - before) / 2**20 if on_card else np.nan


def rows_on(device, rows):
    tensors = [torch.from_numpy(array).to(device) for array in data.probabilities(rows, dtype=np.float32)]
    return tensors if device.type == "cuda" else [tensor.as_subclass(Pretend) for tensor in tensors]


def on_host(function, y, s, **options):
    return getattr(rs, function)(y.cpu(), s.cpu(), **options)


def beside_the_host(device, sizes):
    print("| Work | Rows | Device, ms | Copy and host, ms | Times faster |\n|---|--:|--:|--:|--:|")
    for name, (function, options, answer) in WORK.items():
        for rows in sizes:
            y, s = rows_on(device, rows)
            s = (s >= 0.5).long() if function == "confusion_matrix" else s
            found, ours, _ = measure(partial(getattr(rs, function), y, s, **options), device)
            expected, host, _ = measure(partial(on_host, function, y, s, **options), device)
            np.testing.assert_allclose(answer(found), answer(expected), rtol=1e-9)
            print(f"| {name} | {rows:,} | {ours * 1e3:.2f} | {host * 1e3:.2f} | {host / ours:.2f} |", flush=True)


def beside_torchmetrics(device, most_rows):
    y, s = rows_on(device, most_rows)
    found, ours, our_memory = measure(partial(rs.roc_auc_score, y, s), device)
    plain = s.as_subclass(torch.Tensor), y.as_subclass(torch.Tensor)
    expected, theirs, memory = measure(lambda: binary_auroc(*plain, validate_args=False).item(), device)
    np.testing.assert_allclose(found, expected, rtol=1e-3)  # it sums in float32
    print(f"\nAUC of {len(y):,} float32 scores (target: 2 times faster than torchmetrics, in less memory)")
    print(f"  {ours * 1e3:.1f} ms against {theirs * 1e3:.1f} ms: {theirs / ours:.1f} times faster")
    print(f"  {our_memory:,.0f} MiB against {memory:,.0f} MiB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", type=torch.device, default="cuda")
    parser.add_argument("--most-rows", type=int, default=10**8)
    arguments = parser.parse_args()
    device, most_rows = arguments.device, arguments.most_rows
    if device.type == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch sees no CUDA device.")
    print(
        torch.cuda.get_device_name(device) if device.type == "cuda" else device, "and", rs.get_num_threads(), "threads"
    )
    print(f"Up to {tensors.MIN_ROWS:,} rows, users get the host. Set MIN_ROWS to where the ratios pass 1.\n")
    sizes = sorted({10**4, 10**5, tensors.MIN_ROWS, 10**6, 10**7, 10**8})
    tensors.MIN_ROWS = 1
    beside_the_host(device, [size for size in sizes if size <= most_rows])
    beside_torchmetrics(device, most_rows)


if __name__ == "__main__":
    main()
