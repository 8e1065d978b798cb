// What twins.cu needs of CUDA, written with clang's built-ins. Warps have 32 lanes, as ours do.

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __launch_bounds__(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __trap __builtin_trap
#define __half2float(value) f32(value)
#define __float2half(value) f16(value)
#define __float_as_int(value) __builtin_bit_cast(i32, value)
#define __float_as_uint(value) __builtin_bit_cast(u32, value)
#define atomicAdd(cell, value) ATOMIC(add, cell, value)
#define atomicMax(cell, value) ATOMIC(max, cell, value)
#define atomicMin(cell, value) ATOMIC(min, cell, value)
#define ATOMIC(name, cell, value) \
    __scoped_atomic_fetch_##name(cell, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#define min(a, b) ((a) < (b) ? (a) : (b))

struct Axis { u32 x; };
#define threadIdx Axis{__builtin_amdgcn_workitem_id_x()}
#define blockIdx Axis{__builtin_amdgcn_workgroup_id_x()}
#define gridDim Axis{*(const u32 *)__builtin_amdgcn_implicitarg_ptr()}

struct alignas(16) float4 { f32 x, y, z, w; };

__device__ inline void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__device__ inline u32 wave_lane() {
    return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
}

template <class T> __device__ inline T from_lane(T value, u32 lane) {
    return __builtin_bit_cast(T, __builtin_amdgcn_ds_bpermute(4 * lane, __builtin_bit_cast(i32, value)));
}

template <class T> __device__ inline T __shfl_xor_sync(u32, T value, u32 bits) {
    return from_lane(value, wave_lane() ^ bits);
}

template <class T> __device__ inline T __shfl_up_sync(u32, T value, u32 delta) {
    u32 own = wave_lane();
    return from_lane(value, own % 32 >= delta ? own - delta : own);
}

// Each wave leaves its count, and every thread adds up the four.
__device__ inline u32 __syncthreads_count(u32 vote) {
    __shared__ u32 counts[4];
    u32 own = __builtin_popcountll(__builtin_amdgcn_ballot_w64(vote));
    if (wave_lane() == 0) counts[threadIdx.x / 64] = own;
    __syncthreads();
    u32 total = counts[0] + counts[1] + counts[2] + counts[3];
    __syncthreads();
    return total;
}

namespace cub {
// Sums each warp by shuffles, and then the warps' totals in thread 0.
template <class T, u32 THREADS> struct BlockReduce {
    struct TempStorage { T totals[THREADS / 32]; };
    TempStorage &storage;
    __device__ BlockReduce(TempStorage &storage) : storage(storage) {}
    __device__ T Sum(T value) {
        for (u32 step = 1; step < 32; step *= 2) value += __shfl_xor_sync(~0u, value, step);
        if (threadIdx.x % 32 == 0) storage.totals[threadIdx.x / 32] = value;
        __syncthreads();
        if (threadIdx.x == 0)
            for (u32 warp = 1; warp < THREADS / 32; warp++) value += storage.totals[warp];
        return value;
    }
};
}
