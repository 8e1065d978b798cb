// What the generated CUDA kernels share: Rust's names for the types, and a cast of bits.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

using u8 = unsigned char;
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using u32 = unsigned;
using i32 = int;
using u64 = unsigned long long;
using i64 = long long;
using u128 = unsigned __int128;
using usize = u64;
using isize = i64;
using f16 = __half;
using bf16 = __nv_bfloat16;
using f32 = float;
using f64 = double;
using f16x2 = __half2;
using bf16x2 = __nv_bfloat162;
using f32x2 = float2;
using f32x4 = float4;

__device__ inline f32x2 operator-(f32x2 v) { return {-v.x, -v.y}; }
__device__ inline f32x4 operator-(f32x4 v) { return {-v.x, -v.y, -v.z, -v.w}; }

template <class To, class From> __device__ inline To bits(From from) {
    return *reinterpret_cast<To *>(&from);
}

extern __shared__ __align__(16) u8 shared[];
