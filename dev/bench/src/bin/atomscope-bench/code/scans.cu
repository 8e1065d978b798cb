// The peers of the scan and the select: the agents that CUB's kernels run, with CUB's own tuning for
// the architecture. `cub::DeviceScan` and `cub::DeviceSelect` are host code that needs the CUDA
// runtime, so the benchmark launches these as they would.

#include <cub/device/dispatch/dispatch_scan.cuh>
#include <cub/device/dispatch/dispatch_select_if.cuh>

using Plus = cuda::std::plus<>;
using ScanPolicy =
    cub::detail::scan::policy_hub<u32, u32, u32, u32, Plus>::MaxPolicy::ActivePolicy::ScanPolicyT;
using Scan =
    cub::detail::scan::AgentScan<ScanPolicy, const u32 *, u32 *, Plus, cub::NullType, u32, u32, false>;

using SelectHub = cub::detail::select::policy_hub<u32, u8, int, false, cub::SelectImpl::Select>;
using SelectPolicy = SelectHub::MaxPolicy::ActivePolicy::SelectIfPolicyT;
using Context = cub::detail::select::streaming_context_t<int, false>;
using Select = cub::detail::select::AgentSelectIf<SelectPolicy, const u32 *, const u8 *, u32 *,
                                                  cub::NullType, cub::NullType, int, Context,
                                                  cub::SelectImpl::Select>;

template <class T> __device__ cub::ScanTileState<T> state(u64 *words) {
    cub::ScanTileState<T> state;
    state.Init(0, words, 0);
    return state;
}

extern "C" __global__ void cub_shapes(u32 *shapes) {
    shapes[0] = ScanPolicy::BLOCK_THREADS;
    shapes[1] = ScanPolicy::ITEMS_PER_THREAD;
    shapes[2] = SelectPolicy::BLOCK_THREADS;
    shapes[3] = SelectPolicy::ITEMS_PER_THREAD;
}

extern "C" __global__ void cub_reset(u64 *words, int tiles) {
    state<u32>(words).InitializeStatus(tiles);
}

extern "C" __global__ __launch_bounds__(ScanPolicy::BLOCK_THREADS) void
cub_scan(const u32 *input, u32 *output, u64 *words, u32 len) {
    __shared__ Scan::TempStorage storage;
    auto tiles = state<u32>(words);
    Scan(storage, input, output, Plus(), cub::NullType()).ConsumeRange(len, tiles, 0);
}

extern "C" __global__ __launch_bounds__(SelectPolicy::BLOCK_THREADS) void
cub_select(const u32 *input, const u8 *flags, u32 *output, int *count, u64 *words, int len) {
    __shared__ Select::TempStorage storage;
    auto tiles = state<int>(words);
    const Context context(nullptr, nullptr, len, true);
    Select(storage, input, flags, output, cub::NullType(), cub::NullType(), len, context)
        .ConsumeRange(gridDim.x, tiles, count);
}
