// Expressions that clang compiles twice: for gfx942, and for this machine as the reference.
//
// CASE(name, type, expression) reads `a`, `b` and `c` as that type. A kernel does one input in each
// lane; with UNIFORM defined it does one in each block, which makes clang use the scalar unit.

typedef unsigned char u8; typedef signed char i8; typedef unsigned short u16; typedef short i16;
typedef unsigned u32; typedef int i32; typedef unsigned long long u64; typedef long long i64;
typedef _Float16 f16; typedef float f32; typedef double f64;
#define VECTOR(T, N) typedef T T##x##N __attribute__((ext_vector_type(N)));
VECTOR(u8, 4) VECTOR(i8, 4) VECTOR(u16, 2) VECTOR(i16, 2) VECTOR(u16, 4) VECTOR(u32, 2)
VECTOR(f16, 2) VECTOR(f16, 4) VECTOR(f32, 2) VECTOR(u32, 3) VECTOR(u32, 4) VECTOR(u32, 16)

#ifdef __HIP__
#define FN __attribute__((device))
#else
#define FN
#endif

template <class T> FN T from(u64 bits) { T value; __builtin_memcpy(&value, &bits, sizeof value); return value; }
template <class T> FN u64 raw(T value) { u64 bits = 0; __builtin_memcpy(&bits, &value, sizeof value); return bits; }
// Machines differ in which NaN they make.
template <class T> FN u64 bits(T value) { return raw(value); }
FN u64 bits(f16 value) { return value != value ? 1 : raw(value); }
FN u64 bits(f32 value) { return value != value ? 1 : raw(value); }
FN u64 bits(f64 value) { return value != value ? 1 : raw(value); }
FN u64 bits(f16x2 pair) { return bits((f16)pair.x) | bits((f16)pair.y) << 16; }
FN u64 bits(f16x4 four) { return bits((f16x2)four.xy) | bits((f16x2)four.zw) << 32; }
FN u64 bits(f32x2 pair) { return bits((f32)pair.x) | bits((f32)pair.y) << 32; }
// Nor does C say which zero `fmin` gives, or what it does with a signalling NaN.
template <class T> FN T plain(T value) { return value != value || value == 0 ? (T)1 : value; }

#ifdef __HIP__
#ifdef UNIFORM
#define INDEX BLOCK
#else
#define INDEX ID
#endif
#define CASE(name, T, ...) KERNEL name(const u64 *__restrict in, u64 *__restrict out) { \
    SHARED u64 cells[64][4]; u32 i = INDEX; \
    u64 *global = out + i, *shared = cells[THREAD], *flat = i & 1 ? global : shared; \
    T a = from<T>(in[3 * i]), b = from<T>(in[3 * i + 1]), c = from<T>(in[3 * i + 2]); \
    out[i] = bits(__VA_ARGS__); }
#else
extern "C" { long read(int, void *, unsigned long); int printf(const char *, ...); }
static u64 in[3 * COUNT];
static void read_once() { static long got; while (long more = read(0, (char *)in + got, sizeof in - got)) got += more; }
#define CASE(name, T, ...) static int name = [] { read_once(); printf(#name " " #T); \
    for (u32 i = 0; i < COUNT; i++) { \
        u64 cell[4], *global = cell, *shared = cell, *flat = cell; \
        T a = from<T>(in[3 * i]), b = from<T>(in[3 * i + 1]), c = from<T>(in[3 * i + 2]); \
        printf(" %llx", bits(__VA_ARGS__)); } \
    return printf("\n"); }();
int main() {}
#endif

#define E(op) __builtin_elementwise_##op
#define WIDTH(T) (8 * sizeof(T))
#define RELATIONS(a, b) ((a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | (a > b) << 4 | (a >= b) << 5)

#define INTEGER(T, U) \
    CASE(add_##T, T, (T)(a + b + c)) CASE(sub_##T, T, (T)(a - b - 77)) CASE(mul_##T, T, (T)(a * b)) \
    CASE(mad_##T, T, (T)(a * b + c)) CASE(div_##T, T, (T)(b && b != (T)-1 ? a / b : 0)) \
    CASE(rem_##T, T, (T)(b && b != (T)-1 ? a % b : 0)) CASE(by_ten_##T, T, (T)(a / 10 + b % 7)) \
    CASE(logic_##T, T, (T)((a & ~b) ^ (~a | c) ^ ~(b ^ c))) CASE(blend_##T, T, (T)(a & b | ~a & c)) \
    CASE(shl_##T, T, (T)(a << (U)b % WIDTH(T))) CASE(shr_##T, T, (T)(a >> (U)b % WIDTH(T))) \
    CASE(shl_add_##T, T, (T)((a << 2) + b ^ (c << 3 | a) ^ (a + c << 1))) \
    CASE(funnel_##T, T, E(fshl)(a, b, c)) CASE(field_##T, T, (T)((T)(a << 2) >> 5)) \
    CASE(min_##T, T, E(min)(E(min)(a, b), c)) CASE(max_##T, T, E(max)(E(max)(a, b), c)) \
    CASE(clamp_##T, T, E(min)(E(max)(a, (T)5), (T)99)) CASE(compare_##T, T, RELATIONS(a, b)) \
    CASE(constants_##T, T, RELATIONS(a, (T)-1000) | RELATIONS(b, (T)0x80000000u) << 8) \
    CASE(select_##T, T, a < b ? c : (T)-4242) CASE(distance_##T, T, (T)((a > b ? a - b : b - a) + c)) \
    CASE(add_sat_##T, T, E(add_sat)(a, b)) CASE(sub_sat_##T, T, E(sub_sat)(a, b)) \
    CASE(overflow_##T, T, __builtin_add_overflow(a, b, &c) | __builtin_sub_overflow(a, b, &c) << 1 \
        | __builtin_mul_overflow(a, b, &c) << 2) \
    CASE(count_##T, T, __builtin_popcountg((U)a) | __builtin_clzg((U)b, 99) << 8 | __builtin_ctzg((U)c, 99) << 16) \
    CASE(reverse_##T, T, E(bitreverse)(a)) CASE(widen_##T, T, (i64)a * (i64)b + (i64)c) \
    CASE(bit_##T, T, (T)(a >> (U)b % WIDTH(T) & 1 ? c | (T)1 << 6 : c & ~((U)1 << (U)a % WIDTH(T)))) \
    CASE(to_f16_##T, T, (f16)(f32)a) CASE(to_f32_##T, T, (f32)a) CASE(to_f64_##T, T, (f64)a)
INTEGER(u8, u8) INTEGER(i8, u8) INTEGER(u16, u16) INTEGER(i16, u16)
INTEGER(u32, u32) INTEGER(i32, u32) INTEGER(u64, u64) INTEGER(i64, u64)

CASE(abs_i32, i32, a < 0 ? 0u - a : a) CASE(abs_i64, i64, a < 0 ? 0ull - a : a)
CASE(sign_bits, i32, __builtin_clrsb(a)) CASE(swap_32, u32, __builtin_bswap32(a))
CASE(swap_64, u64, __builtin_bswap64(a)) CASE(mask, u32, ((1u << a % 32) - 1) << b % 32)
CASE(extract, u32, a >> b % 32 & (1u << c % 32) - 1) CASE(halves, u32, a & 0xFFFF | b << 16)
CASE(high_halves, u32, a >> 16 | b & 0xFFFF0000) CASE(xor_add, u32, (a ^ b) + c)
CASE(mul_u24, u32, (u64)(a >> 8) * (b >> 8) + (u32)((a & 255) * (b >> 20) + c))
CASE(mul_i24, i32, (i64)(a >> 8) * (b >> 8) + (i32)((i8)a * (b >> 20) + c))
CASE(mul_high, u64, (u64)((unsigned __int128)a * b >> 64)) CASE(mul_high_signed, i64, (i64)((__int128)a * b >> 64))
CASE(add_128, u64, (u64)(((unsigned __int128)a << 64 | b) + ((unsigned __int128)c << 64 | a) >> 60))
CASE(div_128, u64, (u64)(((unsigned __int128)a << 64 | b) / (c | 1)))
CASE(bytes_to_float, u32, (f32)(a & 255) + (f32)(a >> 8 & 255) * (f32)(a >> 16 & 255) - (f32)(a >> 24))

#define PACKED(T, S) \
    CASE(add_##T, T, a + b - c) CASE(mad_##T, T, a * b + c) CASE(shift_##T, T, a << (b & 7) ^ c >> (b & 7)) \
    CASE(order_##T, T, E(min)(E(max)(a, b), c)) CASE(sat_##T, T, E(sub_sat)(E(add_sat)(a, b), c)) \
    CASE(constant_##T, T, a * (S)3 + (S)-2 ^ b - (S)100) CASE(cross_##T, T, a.yx + b.xx * c.yy)
PACKED(u8x4, u8) PACKED(i8x4, i8) PACKED(u16x2, u16) PACKED(i16x2, i16) PACKED(u16x4, u16) PACKED(u32x2, u32)
CASE(dot_u8, u8x4, a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w + (u32)raw(c))
CASE(dot_i8, i8x4, a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w + (i32)raw(c))
CASE(shuffle_u8, u8x4, __builtin_shufflevector(a, b, 6, 0, 3, 5)) CASE(element, u16x4, (u16)a[b.x & 3])

#define TO_INTEGER(T, I, low, high) CASE(T##_to_##I, T, (f64)a > low && (f64)a < high ? (I)a : (I)0)
#define FLOAT(T) \
    CASE(add_##T, T, a + b) CASE(sub_##T, T, -a - E(abs)(b)) CASE(mul_##T, T, a * b) CASE(div_##T, T, a / b) \
    CASE(recip_##T, T, 1 / a) CASE(sqrt_##T, T, E(sqrt)(a)) CASE(fma_##T, T, fused(a, b, c)) \
    CASE(fma_by_##T, T, fused(a, (T)3.25, b)) CASE(fma_plus_##T, T, fused(a, -b, (T)100)) \
    CASE(constants_##T, T, (a * (T)0.5 + (T)-4) * (T)0.1 + (T)0.15915494309189532) \
    CASE(floor_##T, T, E(floor)(a)) CASE(ceil_##T, T, E(ceil)(a)) CASE(trunc_##T, T, E(trunc)(a)) \
    CASE(rint_##T, T, E(rint)(a)) CASE(round_##T, T, E(round)(a)) CASE(sign_##T, T, E(copysign)(a, b)) \
    CASE(min_##T, T, E(minnum)(E(minnum)(plain(a), plain(b)), plain(c))) \
    CASE(max_##T, T, E(maxnum)(E(maxnum)(plain(a), plain(b)), plain(c))) \
    CASE(maximum_##T, T, E(maximum)(a, b)) CASE(minimum_##T, T, E(minimum)(a, b)) \
    CASE(clamp_##T, T, E(minnum)(E(maxnum)(plain(a), (T)2), (T)4)) \
    CASE(saturate_##T, T, E(minnum)(E(maxnum)(plain(a), (T)0), (T)1)) \
    CASE(compare_##T, T, RELATIONS(a, b) | !(a < c) << 6 | !(a >= c) << 7 | __builtin_isunordered(b, c) << 8) \
    CASE(select_##T, T, a < b ? -c : E(abs)(a)) \
    CASE(class_##T, T, __builtin_isfpclass(a, 0x155) | __builtin_isfpclass(a, 0x266) << 1 \
        | __builtin_isfpclass(a, 0x078) << 2 | __builtin_isfpclass(a, 0x381) << 3) \
    CASE(T##_to_f16, T, (f16)a) CASE(T##_to_f32, T, (f32)a) CASE(T##_to_f64, T, (f64)a) \
    TO_INTEGER(T, u16, -1, 0x1p16) TO_INTEGER(T, i16, -0x1p15, 0x1p15) TO_INTEGER(T, u32, -1, 0x1p32) \
    TO_INTEGER(T, i32, -0x1p31, 0x1p31) TO_INTEGER(T, u64, -1, 0x1p64) TO_INTEGER(T, i64, -0x1p63, 0x1p63)
template <class T> FN T fused(T a, T b, T c) { return E(fma)(a, b, c); }
#ifndef __HIP__
// Exact until its last rounding, where x86's own would round twice.
f16 fused(f16 a, f16 b, f16 c) { return (f16)((__float128)(f32)a * (f32)b + (f32)c); }
#endif
FLOAT(f16) FLOAT(f32) FLOAT(f64)

CASE(ldexp_f32, f32, __builtin_ldexpf(a, (i16)raw(b) >> 7)) CASE(ldexp_f64, f64, __builtin_ldexp(a, (i16)raw(b) >> 4))
CASE(frexp_f32, f32, ({ int e; f32 m = __builtin_frexpf(a, &e); __builtin_isfinite(a) ? m + e : 0; }))
CASE(frexp_f64, f64, ({ int e; f64 m = __builtin_frexp(a, &e); __builtin_isfinite(a) ? m + e : 0; }))
CASE(mixed, f16x2, fused((f32)a.y, -(f32)b.x, E(abs)((f32)c.y)))
CASE(mixed_pair, f16x2, f16x2{(f16)fused((f32)a.x, (f32)b.y, 1.f), (f16)fused((f32)a.y, (f32)c.x, (f32)b.x)})
#define FLOATS(T, S) \
    CASE(add_##T, T, a + b) CASE(sub_##T, T, a - b) CASE(mul_##T, T, -a * b) CASE(div_##T, T, a / b) \
    CASE(cross_##T, T, a.yx * b.xx + c.yy) CASE(constant_##T, T, a * (S)2 + (S)3.5) CASE(turn_##T, T, a.yx)
FLOATS(f16x2, f16) FLOATS(f16x4, f16) FLOATS(f32x2, f32)
CASE(fma_f32x2, f32x2, E(fma)(a, b, -c)) CASE(gather, f32x2, f32x2{a.y, b.x} + c)

// Stacks, calls, tables, and registers picked by an index.
FN __attribute__((noinline)) u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
FN __attribute__((noinline)) void fill(u16 *to, u32 n, u32 seed) { while (n--) to[n] = seed *= 31; }
FN u32 twice(u32 x) { return 2 * x; }
FN u32 square(u32 x) { return x * x; }
FN u32 (*functions[])(u32) = {twice, square, fibonacci};
FN const i8 table[] = {3, -1, 4, -1, 5, -9, 2, 6};
CASE(recursion, u32, fibonacci(a % 7)) CASE(indirect, u32, functions[a % 3](b % 5))
CASE(stack, u32, ({ u16 words[37]; fill(words, 37, a); (i16)words[b % 37] + ((i8 *)words)[c % 74]; }))
CASE(look_up, u32, table[a % 8] * (u8)table[b % 8])
CASE(indexed, u32, ({ u32x16 all = u32x16{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16} * a; all[b % 16] = c; (u32)all[c % 16]; }))
CASE(branches, u32, ({ u32 n = a % 50 + 1, steps = 0; while (n != 1 && steps != b % 9) n = n & 1 ? 3 * n + 1 : n / 2, steps++; n; }))
CASE(cases, u32, ({ switch (a % 6) { case 0: b += c; break; case 1: b /= c | 1; case 2: b ^= 9; break; case 4: b = c; } b; }))

// Each width of access, and each atomic, in each space.
#define MOVE(space, T) CASE(move_##space##_##T, u64, ({ *(volatile u64 *)space = a; ((volatile T *)space)[c % (8 / sizeof(T))] = b >> 16; \
    *(volatile u64 *)space ^ (i64)((volatile T *)space)[b % (8 / sizeof(T))] * 3; }))
#define ATOMIC(space, T, op, call) CASE(op##_##space##_##T, T, ({ T *p = (T *)space + (sizeof(T) < 4); \
    *(volatile T *)p = a; T old = call; bits(old) * 3 + bits(*(volatile T *)p); }))
#define FETCH(space, T, op) ATOMIC(space, T, op, __atomic_fetch_##op(p, b, __ATOMIC_RELAXED))
#define ATOMICS(space, T) MOVE(space, T) FETCH(space, T, add) FETCH(space, T, sub) FETCH(space, T, and) \
    FETCH(space, T, or) FETCH(space, T, xor) FETCH(space, T, nand) FETCH(space, T, min) FETCH(space, T, max) \
    ATOMIC(space, T, exchange, __atomic_exchange_n(p, b, __ATOMIC_ACQ_REL)) \
    ATOMIC(space, T, unused, (__atomic_fetch_add(p, b, __ATOMIC_RELAXED), __atomic_fetch_max(p, c, __ATOMIC_RELAXED), 0)) \
    ATOMIC(space, T, compare, (c = c & 1 ? a : c, __atomic_compare_exchange_n(p, &c, b, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST), c))
#define SPACE(space) ATOMICS(space, i8) ATOMICS(space, u16) ATOMICS(space, u32) ATOMICS(space, i32) \
    ATOMICS(space, u64) ATOMICS(space, i64) MOVE(space, u8) MOVE(space, i16) \
    FETCH(space, f32, add) FETCH(space, f64, add) FETCH(space, f32, sub)
#ifndef UNIFORM
SPACE(global) SPACE(shared) SPACE(flat)
#endif
CASE(wide_shared, u32, ({ *(volatile u32x4 *)shared = u32x4{a, b, c, ~a}; u32x4 back = *(volatile u32x4 *)shared; back.x - back.y * back.z ^ back.w; }))
CASE(two_shared, u32, ({ u32 *p = (u32 *)shared; p[1] = a, p[4] = b, p[6] = c; asm volatile("" ::: "memory"); p[1] - p[6] * p[4]; }))
