"""Times the benchmark's two histogram kernels on Numba's CUDA simulator.

Usage: numba_histogram.py KERNEL BLOCKS THREADS, with the keys as raw `u32` on standard input.
It prints the seconds that the launch took.
"""

import os
import sys
import time
from typing import Any

os.environ["NUMBA_ENABLE_CUDASIM"] = "1"

# Only `cargo xtask bench` installs these.
import numpy  # type: ignore[import-not-found, unused-ignore]
from numba import cuda  # type: ignore[import-not-found, unused-ignore]

BINS = 256


def count_directly(keys: Any, counts: Any) -> None:
    for i in range(cuda.grid(1), keys.size, cuda.gridsize(1)):
        cuda.atomic.add(counts, keys[i], 1)


def count_in_blocks(keys: Any, counts: Any) -> None:
    bins = cuda.shared.array(BINS, numpy.uint32)
    for key in range(cuda.threadIdx.x, BINS, cuda.blockDim.x):
        bins[key] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), keys.size, cuda.gridsize(1)):
        cuda.atomic.add(bins, keys[i], 1)
    cuda.syncthreads()
    for key in range(cuda.threadIdx.x, BINS, cuda.blockDim.x):
        cuda.atomic.add(counts, key, bins[key])


def main(name: str, blocks: str, threads: str) -> None:
    kernel = cuda.jit({f.__name__: f for f in (count_directly, count_in_blocks)}[name])
    keys = numpy.frombuffer(sys.stdin.buffer.read(), numpy.uint32)
    device_keys = cuda.to_device(keys.copy())
    counts = cuda.to_device(numpy.zeros(BINS, numpy.uint32))

    start = time.perf_counter()
    kernel[int(blocks), int(threads)](device_keys, counts)
    seconds = time.perf_counter() - start

    if (counts.copy_to_host() != numpy.bincount(keys, minlength=BINS)).any():
        sys.exit(f"Numba's {name} gave wrong counts")
    print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
