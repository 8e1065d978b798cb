// Kernels that need no library. Each takes an input buffer and an output buffer.
#include <assert.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdio.h>

#define KERNEL(name, In, Out) extern "C" __global__ void name(const In *in, Out *out)
typedef unsigned long long u64;

KERNEL(integers, u64, u64) {
    u64 a = in[2 * threadIdx.x], b = in[2 * threadIdx.x + 1] | 1;
    unsigned x = a, y = b;
    unsigned __int128 wide = ((unsigned __int128)a << 64 | b) * b + a;
    u64 results[] = {
        a / b, u64((long long)a % (long long)(b >> 1 | 1)), __umul64hi(a, b), u64(wide >> 64),
        unsigned(__mulhi(x, y)), unsigned(__popcll(a)), unsigned(__clz(x)), unsigned(__ffsll(a)),
        __brev(x), __byte_perm(x, y, 0x7150), __funnelshift_l(x, y, 7), x >> 5 & 0x3FF,
        u64((long long)(signed char)x * (short)y), unsigned(min(int(x), int(y))), x % 10,
        __usad(x, y, 3),
    };
    for (int i = 0; i < 16; i++) out[16 * threadIdx.x + i] = results[i];
}

KERNEL(floats, double, double) {
    double a = in[2 * threadIdx.x], b = in[2 * threadIdx.x + 1];
    float x = a, y = b;
    double results[] = {
        a / b, fma(a, b, a), sqrt(fabs(a)), floor(a), rint(b), fmod(a, b), double((long long)a),
        x / y, fminf(x, y), copysignf(x, y), roundf(x), __saturatef(x),
        // The maths library, which is accurate but not exact.
        sin(a), exp(b / 100), logf(fabsf(x)), powf(fabsf(x), 1.5f),
    };
    for (int i = 0; i < 16; i++) out[16 * threadIdx.x + i] = results[i];
}

KERNEL(halves, float, float) {
    __half2 h = __floats2half2_rn(in[0], in[1]);
    __nv_bfloat162 b = __floats2bfloat162_rn(in[0], in[1]);
    h = __hfma2(h, h, __lowhigh2highlow(h));
    b = __hmul2(b, b);
    float results[] = {
        __low2float(h), __high2float(h), __low2float(b), __high2float(b),
        __half2float(__hmax(h.x, h.y)), float(__hlt(h.x, h.y)), __half2float(h.x / h.y),
        float(__half2int_rn(h.x)),
    };
    for (int i = 0; i < 8; i++) out[i] = results[i];
}

struct Mixed { char tag; short count; double weight; int values[5]; };

__device__ __noinline__ Mixed shifted(Mixed mixed, int index) {
    mixed.values[index] += mixed.tag + mixed.count;
    mixed.weight *= 2;
    return mixed;
}
__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ int doubled(int x) { return 2 * x; }
__device__ __noinline__ int negated(int x) { return -x; }
__device__ int (*functions[])(int) = {doubled, negated, fibonacci};

struct Shape { __device__ virtual int area(int side) const = 0; };
struct Square : Shape { __device__ int area(int side) const override { return side * side; } };
struct Triangle : Shape { __device__ int area(int side) const override { return side * side / 2; } };

KERNEL(calls, int, int) {
    int t = threadIdx.x, n = in[t];
    Mixed mixed = shifted({-3, 500, 1.5, {0, 10, 20, 30, 40}}, t % 5);
    Square square;
    Triangle triangle;
    const Shape *shapes[] = {&square, &triangle};
    out[3 * t] = mixed.values[t % 5] + int(mixed.weight);
    out[3 * t + 1] = functions[t % 3](n);
    out[3 * t + 2] = shapes[t % 2]->area(n);
}

__constant__ short table[2][3] = {{1, -2}, {4, 5, -6}};
__device__ int base = 1000;
__device__ int *pointer = &base;

KERNEL(spaces, int4, int) {
    extern __shared__ int dynamic[];
    __shared__ int fixed[32];
    int t = threadIdx.x, stack[8];
    int4 v = __ldg(in + t);
    for (int i = 0; i < 8; i++) stack[i] = v.x * i;
    fixed[t] = v.y;
    dynamic[t] = v.z;
    __syncthreads();
    out[t] = stack[v.w % 8] + fixed[31 - t] - dynamic[t ^ 1] + table[t % 2][t % 3] + *pointer;
}

KERNEL(warps, unsigned, unsigned) {
    unsigned t = threadIdx.x, x = in[t], all = ~0u;
    unsigned results[] = {
        __shfl_sync(all, x, 3, 8), __shfl_up_sync(all, x, 2), __shfl_down_sync(all, x, 5, 16),
        __shfl_xor_sync(all, x, 9), __ballot_sync(all, x % 2), __match_any_sync(all, x % 3),
        __reduce_add_sync(all, x), unsigned(__syncthreads_count(x % 4 == 0)),
    };
    for (int i = 0; i < 8; i++) out[8 * t + i] = results[i];
}

// One warp produces and the other consumes, through a named barrier.
KERNEL(named_barrier, int, int) {
    __shared__ int slots[32];
    long long start = clock64();
    if (threadIdx.x < 32) {
        __nanosleep(100);
        slots[threadIdx.x] = in[threadIdx.x] + (clock64() > start);
        asm volatile("bar.arrive 3, 64;" ::: "memory");
    } else {
        asm volatile("bar.sync 3, 64;" ::: "memory");
        out[threadIdx.x - 32] = slots[63 - threadIdx.x];
    }
}

KERNEL(prints, int, int) {
    out[0] = printf("%d|%5u|%-4x|%#llX|%+.2f|%e|%g|%c|%.3s|%%\n", -in[0], in[0], 255, 1ull << 40 | 10,
                    2.675, 12345.678, 0.0001f, 'z', "abcdef");
    printf("%08.3f|%*d|%hhd|%#o|%G|%g|%a|%s\n", -3.14159, 4, 7, 200, 8, 1e-10, 1e6, 1.5, "end");
}

KERNEL(asserts, int, int) {
    assert(in[threadIdx.x] != 7);
    out[threadIdx.x] = 1;
}

// Right only where a warp runs in lockstep.
KERNEL(warp_synchronous_sum, int, int) {
    __shared__ int partial[64];
    volatile int *sums = partial;
    int t = threadIdx.x;
    partial[t] = in[t];
    __syncthreads();
    if (t < 32) {
        for (int step = 32; step > 0; step /= 2) sums[t] += sums[t + step];
    }
    if (t == 0) out[0] = sums[0];
}
