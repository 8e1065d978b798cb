// Kernels on libcu++, CUB and cooperative groups. Each takes an input buffer and an output buffer.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda_pipeline.h>

#define KERNEL(name, In, Out) extern "C" __global__ void name(const In *in, Out *out)
namespace cg = cooperative_groups;
constexpr int THREADS = 128, ITEMS = 4;

template <class T> using Cell = cuda::atomic_ref<T, cuda::thread_scope_device>;

KERNEL(atomics, unsigned, unsigned) {
    unsigned x = in[blockIdx.x * blockDim.x + threadIdx.x];
    Cell<unsigned>(out[0]).fetch_add(x, cuda::memory_order_relaxed);
    Cell<unsigned>(out[1]).fetch_max(x);
    Cell<unsigned>(out[2]).fetch_xor(x, cuda::memory_order_acq_rel);
    Cell<float>(((float *)out)[3]).fetch_max(float(x));
    Cell<unsigned char>(((unsigned char *)&out[4])[x % 4]).fetch_add(1);
    Cell<double>(((double *)out)[3]).fetch_add(0.5);
}

// Block 0 hands a value to block 1.
template <cuda::thread_scope scope> __device__ void hand_over(const int *in, int *out) {
    cuda::atomic_ref<int, scope> flag(out[0]);
    if (blockIdx.x == 0) {
        out[1] = in[0];
        flag.store(1, cuda::memory_order_release);
    } else if (flag.load(cuda::memory_order_acquire)) {
        out[2] = out[1];
    }
}
KERNEL(hand_over_on_device, int, int) { hand_over<cuda::thread_scope_device>(in, out); }
KERNEL(hand_over_in_block, int, int) { hand_over<cuda::thread_scope_block>(in, out); }

KERNEL(block_barrier, int, int) {
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int ring[THREADS];
    int t = threadIdx.x, value;
    if (t == 0) init(&barrier, THREADS);
    __syncthreads();
    __pipeline_memcpy_async(&ring[t], &in[t], sizeof(int));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    for (int turn = 0; turn < 3; turn++) {
        barrier.arrive_and_wait();
        value = ring[(t + 1) % THREADS];
        barrier.arrive_and_wait();
        ring[t] = value;
    }
    out[t] = value;
}

KERNEL(block_reduce, unsigned, unsigned) {
    unsigned sum = cub::BlockReduce<unsigned, THREADS>().Sum(in[threadIdx.x], 100);
    float total = cub::BlockReduce<float, THREADS, cub::BLOCK_REDUCE_RAKING>().Sum(in[threadIdx.x]);
    if (threadIdx.x == 0) out[0] = sum, out[1] = total;
}

KERNEL(block_scan, unsigned, unsigned) {
    unsigned items[ITEMS];
    cub::BlockLoad<unsigned, THREADS, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE>().Load(in, items);
    cub::BlockScan<unsigned, THREADS>().ExclusiveSum(items, items);
    cub::BlockStore<unsigned, THREADS, ITEMS, cub::BLOCK_STORE_VECTORIZE>().Store(out, items);
}

KERNEL(block_sort, unsigned, unsigned) {
    unsigned items[ITEMS];
    cub::LoadDirectBlocked(threadIdx.x, in, items);
    cub::BlockRadixSort<unsigned, THREADS, ITEMS>().Sort(items);
    cub::StoreDirectBlocked(threadIdx.x, out, items);
}

KERNEL(block_histogram, unsigned, unsigned) {
    __shared__ unsigned bins[THREADS];
    unsigned char items[ITEMS];
    for (int i = 0; i < ITEMS; i++) items[i] = in[ITEMS * threadIdx.x + i] % THREADS;
    cub::BlockHistogram<unsigned char, THREADS, ITEMS, THREADS>().Histogram(items, bins);
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x];
}

// Each tile writes its sum, and after a grid-wide barrier one thread adds them up.
KERNEL(grid_sum, unsigned, unsigned) {
    cg::grid_group grid = cg::this_grid();
    auto tile = cg::tiled_partition<16>(cg::this_thread_block());
    unsigned sum = cg::reduce(tile, in[grid.thread_rank()], cg::plus<unsigned>());
    if (tile.thread_rank() == 0) out[1 + grid.thread_rank() / 16] = sum;
    grid.sync();
    if (grid.thread_rank() == 0) {
        for (unsigned i = 0; i < grid.size() / 16; i++) out[0] += out[1 + i];
    }
}

KERNEL(two_warp_tiles, unsigned, unsigned) {
    auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    unsigned sum = cg::reduce(tile, in[threadIdx.x], cg::plus<unsigned>());
    if (tile.thread_rank() == 0) out[tile.meta_group_rank()] = sum;
}

// Each block of a cluster reads the other's shared memory.
extern "C" __global__ void __cluster_dims__(2) cluster_swap(const unsigned *in, unsigned *out) {
    __shared__ unsigned mine;
    cg::cluster_group cluster = cg::this_cluster();
    mine = in[blockIdx.x];
    cluster.sync();
    out[blockIdx.x] = *cluster.map_shared_rank(&mine, cluster.block_rank() ^ 1);
    cluster.sync();
}
