// The twins of `atomscope_bench::twins`, as a CUDA programmer would write them. Each has the same
// name and parameters, and makes the same bounds checks.

#include <cub/block/block_reduce.cuh>

constexpr u32 THREADS = 256, ALL = ~0u;
#define KERNEL extern "C" __global__ __launch_bounds__(THREADS) void
#define IN(T, name) const T *__restrict__ name, usize name##_len
#define OUT(T, name) T *__restrict__ name, usize name##_len
#define AT(name, index) checked(name, name##_len, index)
#define STRIDE(i, len) for (usize i = thread_index(); i < (len); i += usize(gridDim.x) * THREADS)

template <class T> __device__ inline T &checked(T *first, usize len, usize index) {
    if (index >= len) __trap();
    return first[index];
}

__device__ inline usize thread_index() { return usize(blockIdx.x) * THREADS + threadIdx.x; }

KERNEL copy(IN(u32, input), OUT(u32, out)) {
    usize i = thread_index();
    u32 value = AT(input, i);
    AT(out, i) = value;
}

KERNEL add_quads(IN(float4, input), OUT(f32, out)) {
    usize i = thread_index();
    float4 quad = AT(input, i);
    AT(out, i) = quad.x + quad.y + quad.z + quad.w;
}

KERNEL warp_sum(IN(u32, input), OUT(u32, out)) {
    usize i = thread_index();
    u32 value = AT(input, i);
#if __CUDA_ARCH__ >= 800
    value = __reduce_add_sync(ALL, value);
#else
    for (u32 step = 1; step < 32; step *= 2) value += __shfl_xor_sync(ALL, value, step);
#endif
    AT(out, i) = value;
}

KERNEL warp_scan(IN(u32, input), OUT(u32, out)) {
    usize i = thread_index();
    u32 value = AT(input, i);
    for (u32 step = 1; step < 32; step *= 2) {
        u32 earlier = __shfl_up_sync(ALL, value, step);
        if (threadIdx.x % 32 >= step) value += earlier;
    }
    AT(out, i) = value;
}

__device__ inline f32 sum_in_thread_0(f32 value) {
    using Reduce = cub::BlockReduce<f32, THREADS>;
    __shared__ Reduce::TempStorage storage;
    return Reduce(storage).Sum(value);
}

KERNEL block_sum(IN(f32, input), OUT(f32, out)) {
    f32 total = sum_in_thread_0(AT(input, thread_index()));
    if (threadIdx.x == 0) AT(out, blockIdx.x) = total;
}

KERNEL block_vote(IN(u32, input), OUT(u32, out)) {
    usize i = thread_index();
    u32 odd = __syncthreads_count(AT(input, i) % 2);
    AT(out, i) = odd;
}

KERNEL widen(IN(f16, input), OUT(f32, out)) {
    usize i = thread_index();
    f32 value = __half2float(AT(input, i));
    AT(out, i) = value;
}

KERNEL narrow(IN(f32, input), OUT(f16, out)) {
    usize i = thread_index();
    f16 value = __float2half(AT(input, i));
    AT(out, i) = value;
}

KERNEL scaled_scatter(IN(u32, indices), IN(f16, values), f32 scale, OUT(f16, out)) {
    STRIDE(i, indices_len) {
        f16 value = __float2half(__half2float(AT(values, i)) * scale);
        atomicAdd(&AT(out, indices[i]), value);
    }
}

KERNEL stride_histogram(IN(u32, keys), OUT(u32, out)) {
    STRIDE(i, keys_len) atomicAdd(&AT(out, keys[i]), 1);
}

KERNEL shared_histogram(IN(u32, keys), OUT(u32, out)) {
    __shared__ u32 bins[THREADS];
    bins[threadIdx.x] = 0;
    __syncthreads();
    STRIDE(i, keys_len) atomicAdd(&checked(bins, THREADS, keys[i]), 1);
    __syncthreads();
    atomicAdd(&AT(out, threadIdx.x), bins[threadIdx.x]);
}

KERNEL stride_scatter(IN(u32, indices), IN(f32, values), OUT(f32, out)) {
    STRIDE(i, indices_len) {
        f32 value = AT(values, i);
        atomicAdd(&AT(out, indices[i]), value);
    }
}

// Like ours, it takes a slice that starts anywhere, and keeps two wide loads in flight.
KERNEL sum(IN(f32, input), f32 *out) {
    usize head = min(input_len, -usize(input) % 16 / 4), half = (input_len - head) / 8;
    const float4 *quads = reinterpret_cast<const float4 *>(input + head);
    f32 total = 0;
    STRIDE(i, half) {
        float4 a = quads[i], b = quads[half + i];
        total = total + a.x + a.y + a.z + a.w + b.x + b.y + b.z + b.w;
    }
    STRIDE(i, input_len - 8 * half) total += input[i < head ? i : i + 8 * half];
    total = sum_in_thread_0(total);
    if (threadIdx.x == 0) atomicAdd(out, total);
}

// The usual idiom, which ptxas merges over a warp. Unlike ours, it mishandles a NaN.
KERNEL peak(IN(f32, input), f32 *out) {
    f32 value = AT(input, thread_index());
    if (value >= 0) atomicMax(reinterpret_cast<i32 *>(out), __float_as_int(value));
    else atomicMin(reinterpret_cast<u32 *>(out), __float_as_uint(value));
}
