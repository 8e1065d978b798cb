//! Arguments, which arrive as words.

/// A type that a C caller passes in one word.
pub(crate) trait Argument {
    /// # Safety
    ///
    /// The word must be what NVIDIA's reference asks of this argument, for the whole call.
    unsafe fn from_word(word: usize) -> Self;
}

macro_rules! integer_arguments {
    ($($ty:ty),*) => {$(
        impl Argument for $ty {
            unsafe fn from_word(word: usize) -> Self {
                word as Self
            }
        }
    )*};
}
integer_arguments!(u8, u16, u32, i32, u64, usize);

/// A function of the program's, or `None` for a null pointer.
macro_rules! callback_arguments {
    ($(($($parameter:ty),*) -> $result:ty),*) => {$(
        impl Argument for Option<extern "C" fn($($parameter),*) -> $result> {
            unsafe fn from_word(word: usize) -> Self {
                // SAFETY: the caller passes null or a function of this type.
                unsafe { std::mem::transmute(std::ptr::with_exposed_provenance::<()>(word)) }
            }
        }
    )*};
}
callback_arguments!((usize) -> (), (u64, i32, usize) -> (), (i32) -> usize);
