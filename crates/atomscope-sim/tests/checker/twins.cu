// Kernels that people write. Each has one mistake if BUG is defined, on the line marked with its name.
#include <cub/block/block_reduce.cuh>
#include <cuda/atomic>

#ifdef BUG
#define EITHER(wrong, right) wrong
#else
#define EITHER(wrong, right) right
#endif
#define KERNEL(name) extern "C" __global__ void name(unsigned *data, unsigned)

using cuda::memory_order_acquire;
using cuda::memory_order_relaxed;
using cuda::memory_order_release;
using Atomic = cuda::atomic_ref<unsigned, cuda::thread_scope_device>;

KERNEL(histogram) {
  __shared__ unsigned bins[4];
  if (threadIdx.x < 4) bins[threadIdx.x] = 0;  // histogram
  EITHER(, __syncthreads());
  atomicAdd(&bins[threadIdx.x % 4], 1);
  __syncthreads();
  if (threadIdx.x < 4) atomicAdd(data, bins[threadIdx.x]);
}

KERNEL(last_block_sums) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    data[2 + blockIdx.x] = blockDim.x;  // last_block_sums
    EITHER(__threadfence_block(), __threadfence());
    is_last = atomicInc(&data[1], gridDim.x) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) atomicAdd(data, data[2 + threadIdx.x]);
  if (is_last && threadIdx.x == 0) data[1] = 0;
}

KERNEL(ticket_lock) {
  unsigned ticket = Atomic(data[1]).fetch_add(1, memory_order_relaxed);
  while (Atomic(data[2]).load(EITHER(memory_order_relaxed, memory_order_acquire)) != ticket) {}
  data[0] += 1;  // ticket_lock
  Atomic(data[2]).store(ticket + 1, memory_order_release);
}

KERNEL(block_scope) {
  cuda::atomic_ref<unsigned, EITHER(cuda::thread_scope_block, cuda::thread_scope_device)> total(*data);
  total.fetch_add(1, memory_order_relaxed);  // block_scope
}

KERNEL(storage_reused) {
  using Reduce = cub::BlockReduce<unsigned, 64>;
  __shared__ Reduce::TempStorage storage;
  unsigned first = Reduce(storage).Sum(3u);
  EITHER(, __syncthreads());
  unsigned second = Reduce(storage).Sum(2u);  // storage_reused
  if (threadIdx.x == 0) atomicAdd(data, first - second);
}

KERNEL(swap_loop) {
  unsigned assumed, old = *data;  // swap_loop
  do {
    assumed = old;
    old = EITHER(atomicExch(data, assumed + 1), atomicCAS(data, assumed, assumed + 1));
  } while (EITHER(false, old != assumed));
}

KERNEL(chained_scan) {
  if (threadIdx.x != 0) return;
  volatile unsigned *ready = data + 8;
  unsigned before = 0;
  if (blockIdx.x > 0) {
    while (!ready[blockIdx.x - 1]) __nanosleep(20);
    EITHER(, __threadfence());
    before = data[blockIdx.x];  // chained_scan
  }
  data[(blockIdx.x + 1) % gridDim.x] = before + blockDim.x;
  __threadfence();
  ready[blockIdx.x] = 1;
}
