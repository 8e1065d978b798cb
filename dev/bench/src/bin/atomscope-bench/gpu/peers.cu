// The peers of the helpers: CUB's byte histogram, and a scatter through libcu++.

#include <cub/device/dispatch/dispatch_histogram.cuh>
#include <cuda/atomic>

// `cub::DeviceHistogram::HistogramEven` is host code that needs the CUDA runtime. This is the agent
// that its kernel runs, with CUB's own tuning for the architecture, and the benchmark gives it the
// grid that CUB would. CUB's first kernel, which zeroes the counts, is left out, as ours has none.
using Hub = cub::detail::histogram::policy_hub<u8, u32, 1, 1, true>;
using Policy = Hub::MaxPolicy::ActivePolicy::AgentHistogramPolicyT;
using Identity = cub::DispatchHistogram<1, 1, const u8 *, u32, int, int>::PassThruTransform;
using Agent = cub::detail::histogram::AgentHistogram<Policy, 256, 1, 1, const u8 *, u32, Identity,
                                                     Identity, int>;
static_assert(!Policy::IS_WORK_STEALING, "this tuning needs a queue of tiles");
constexpr int TILE = Policy::BLOCK_THREADS * Policy::PIXELS_PER_THREAD;

extern "C" __global__ void cub_shape(u32 *shape) {
    shape[0] = Policy::BLOCK_THREADS;
    shape[1] = TILE;
}

extern "C" __global__ __launch_bounds__(Policy::BLOCK_THREADS) void
cub_histogram(const u8 *bytes, int len, u32 *counts) {
    __shared__ Agent::TempStorage storage;
    int bins = 256;
    Identity identity;
    u32 *no_global_copies = nullptr;
    Agent agent(storage, bytes, &bins, &bins, &counts, &no_global_copies, &identity, &identity);
    agent.InitBinCounters();
    agent.ConsumeTiles(len, 1, len, (len + TILE - 1) / TILE, cub::GridQueue<int>());
    agent.StoreOutput();
}

template <class T>
__device__ void scatter(const u32 *indices, const T *values, u32 len, T *targets) {
    for (u32 i = blockIdx.x * blockDim.x + threadIdx.x; i < len; i += gridDim.x * blockDim.x) {
        cuda::atomic_ref<T, cuda::thread_scope_device> target(targets[indices[i]]);
        target.fetch_add(values[i], cuda::memory_order_relaxed);
    }
}

extern "C" __global__ void scatter_u8(const u32 *indices, const u8 *values, u32 len, u8 *targets) {
    scatter(indices, values, len, targets);
}

extern "C" __global__ void scatter_u16(const u32 *indices, const u16 *values, u32 len, u16 *targets) {
    scatter(indices, values, len, targets);
}
