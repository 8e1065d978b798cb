//! How a function becomes a kernel of a code object.
//!
//! rustc would pass a struct or an array as a pointer, which no launch can give. It passes a vector
//! of up to 128 bytes as it is, so such a value travels in as many vectors as it fills. They lie end
//! to end among the kernel's arguments.

use crate::param::wire::{Pair, Wide};

const CHUNK: usize = 128;
/// As many as `__entry!` declares for a parameter.
const CHUNKS: usize = 8;

/// The type of a kernel's parameter, as it is sent.
pub trait Argument {
    /// Whether rustc passes it by value.
    const IS_SCALAR: bool;
}

macro_rules! arguments {
    ($is_scalar:literal: $([$($generics:tt)*] $ty:ty),*) => {$(
        impl<$($generics)*> Argument for $ty {
            const IS_SCALAR: bool = $is_scalar;
        }
    )*};
}

arguments!(true: [] (), [] u8, [] u16, [] u32, [] u64, [] usize, [] f32, [] f64);
arguments!(true: [] i8, [] i16, [] i32, [] i64, [] isize, [T] *const T, [T] &T);
arguments!(false: [A, B] Pair<A, B>, [T] Wide<T>, [T, const N: usize] [T; N]);

/// How a `T`'s chunk number `index` travels, for [`Chunk`], and its words, for [`Choose::Type`].
pub const fn chunk<T: Argument>(index: usize) -> (u8, usize) {
    assert!(
        size_of::<T>() <= CHUNK * CHUNKS,
        "on AMD a kernel's parameter has at most 1,024 bytes: split it, or put it in a buffer"
    );
    match size_of::<T>().saturating_sub(index * CHUNK) {
        0 => (0, 1),
        _ if T::IS_SCALAR => (1, 1),
        CHUNK.. => (2, CHUNK / 4),
        bytes => (2, bytes.div_ceil(4)),
    }
}

/// 0 is for a chunk past the end, 1 for a scalar and 2 for a vector.
#[derive(Debug)]
pub struct Chunk<const FORM: u8>;

/// Picks the type of a chunk by its form.
pub trait Choose {
    /// For a chunk of a `T` that has this many words.
    type Type<T, const WORDS: usize>;
}

impl Choose for Chunk<0> {
    type Type<T, const WORDS: usize> = ();
}

impl Choose for Chunk<1> {
    type Type<T, const WORDS: usize> = T;
}

impl Choose for Chunk<2> {
    type Type<T, const WORDS: usize> = Vector<WORDS>;
}

#[allow(missing_debug_implementations, reason = "its field cannot be borrowed")]
#[derive(Clone, Copy)]
#[repr(simd)]
pub struct Vector<const WORDS: usize>([u32; WORDS]);

/// Defines the kernel called `$name`. The hash of its parameters is the same line of text as in
/// the PTX, here in a constant. Rust has no way to give launch bounds.
#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    (
        name: $name:literal,
        signature: $signature:expr,
        $(block: $block:expr,)?
        fn($($parameter:ident: $ty:ty,)*) $body:block
    ) => {
        const __HEAD: &[u8] = ::core::concat!(
            "// atomscope module ", ::core::module_path!(), "\n// atomscope signature ", $name, " "
        ).as_bytes();
        #[unsafe(export_name = ::core::concat!($name, ".signature"))]
        static __SIGNATURE: [u8; __HEAD.len() + 21] = {
            let (mut line, mut hash) = ([b'\n'; __HEAD.len() + 21], $signature);
            line.split_at_mut(__HEAD.len()).0.copy_from_slice(__HEAD);
            let mut digits = 20;
            while digits > 0 {
                digits -= 1;
                line[__HEAD.len() + digits] = b'0' + (hash % 10) as u8;
                hash /= 10;
            }
            line
        };
        $crate::__entry! { @next $name $body [] $($parameter: $ty,)* }
    };
    // Each turn's names differ from the last's, as those that a macro writes do.
    (@next $name:literal $body:block [$($done:tt)*] $parameter:ident: $ty:ty, $($rest:tt)*) => {
        $crate::__entry! {
            @next $name $body [$($done)* ($parameter: $ty, a 0 b 1 c 2 d 3 e 4 f 5 g 6 h 7)] $($rest)*
        }
    };
    (@next $name:literal $body:block [$(($parameter:ident: $ty:ty, $($chunk:ident $index:literal)*))*]) => {
        #[unsafe(export_name = $name)]
        #[allow(improper_ctypes_definitions)]
        unsafe extern "gpu-kernel" fn __entry($($(
            $chunk: <$crate::__private::Chunk<{ $crate::__private::chunk::<$ty>($index).0 }>
                as $crate::__private::Choose>::Type<$ty, { $crate::__private::chunk::<$ty>($index).1 }>,
        )*)*) {
            #[repr(C)]
            struct Joined<A, B, C, D, E, F, G, H>(A, B, C, D, E, F, G, H);
            unsafe {
                $(let $parameter: $ty = ::core::mem::transmute_copy(&Joined($($chunk),*));)*
                $body
            }
        }
    };
}
