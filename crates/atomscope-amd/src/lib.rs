//! What `atomscope` needs of LLVM on AMD GPUs and Rust cannot say: a scope on an atomic, an address
//! space on a pointer, and the launch's sizes. Not covered by semantic versioning.
//!
//! Each function here is LLVM bitcode, which the linker inlines. It has one instruction for each
//! order, scope and operation, and a constant argument picks one. If that argument is not a
//! constant, the link fails.

#![no_std]
#![doc(hidden)]
#![allow(missing_docs, reason = "each name is LLVM's")]

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$about])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }
    )*};
}

choices! {
    Order { Monotonic, Acquire, Release, AcqRel, SeqCst, }

    /// A scope, with what may be assumed of the memory.
    Scope {
        /// For loads and stores alone.
        SingleThread,
        Workgroup,
        Agent,
        System,
        /// The memory is this GPU's own, and coarse-grained.
        CoarseWorkgroup,
        CoarseAgent,
    }

    /// The operation of an `atomicrmw`.
    Op {
        Xchg, Add, Sub, And, Or, Xor, Nand, Min, Max, UMin, UMax, UIncWrap, UDecWrap,
        /// As the IEEE float of the word's width.
        FAdd, FSub,
        /// As a bfloat, or a pair of them.
        FAddBf16, FSubBf16,
        /// As a pair of IEEE halves.
        FAddF16x2, FSubF16x2,
    }
}

/// The constant that picks an instruction. One that has no `failure` or `op` is given the first.
pub const fn choice(order: Order, failure: Order, scope: Scope, op: Op) -> u32 {
    u32::from_le_bytes([order as u8, failure as u8, scope as u8, op as u8])
}

/// Declares the functions for each word. They need a valid, aligned cell that is not on the stack,
/// but at `SingleThread` scope it may be. The last two return the old value.
macro_rules! words {
    ($($word:ident $llvm:literal),*) => {$(
        pub mod $word {
            unsafe extern "C" {
                #[link_name = concat!("__atomscope_shim_load_", $llvm)]
                pub fn load(choice: u32, cell: *mut $word) -> $word;
                #[link_name = concat!("__atomscope_shim_store_", $llvm)]
                pub fn store(choice: u32, cell: *mut $word, new: $word);
                #[link_name = concat!("__atomscope_shim_modify_", $llvm)]
                pub fn modify(choice: u32, cell: *mut $word, operand: $word) -> $word;
                #[link_name = concat!("__atomscope_shim_exchange_", $llvm)]
                pub fn exchange(choice: u32, cell: *mut $word, current: $word, new: $word) -> $word;
            }
        }
    )*};
}

words!(u8 "i8", u16 "i16", u32 "i32", u64 "i64");

unsafe extern "C" {
    #[link_name = "__atomscope_shim_fence"]
    pub safe fn fence(choice: u32);

    /// `s_waitcnt vmcnt(0)`, as gfx9 encodes it. LLVM never drops it.
    #[link_name = "__atomscope_shim_wait_for_memory"]
    pub safe fn wait_for_memory();

    /// The bits of the nearest bfloat, for which Rust has no type.
    #[link_name = "__atomscope_shim_bf16_from_f32"]
    pub safe fn bf16_from_f32(value: f32) -> u16;

    /// The same value, of which the optimiser then knows nothing. It costs no instruction.
    #[link_name = "__atomscope_shim_opaque"]
    pub safe fn opaque(value: usize) -> usize;

    /// Has every lane that gets here turned on. Before an instruction that ignores the lanes, LLVM
    /// may leave off those that an earlier branch left out. It is no instruction itself.
    #[link_name = "__atomscope_shim_rejoin"]
    pub safe fn rejoin();

    /// Whether the address is on the lane's stack.
    #[link_name = "__atomscope_shim_is_private"]
    pub safe fn is_private(address: *mut u8) -> bool;
    /// The same address, which must be in global memory. LLVM then knows that it is.
    #[link_name = "__atomscope_shim_in_global"]
    pub fn in_global(address: *mut u8) -> *mut u8;
    /// The same for a block's shared memory.
    #[link_name = "__atomscope_shim_in_shared"]
    pub fn in_shared(address: *mut u8) -> *mut u8;

    /// The start of the shared memory whose size the launch gave.
    #[link_name = "__atomscope_shim_dynamic_shared"]
    pub safe fn dynamic_shared() -> *mut u8;
    /// A word of shared memory apart from that.
    #[link_name = "__atomscope_shim_spare_shared_word"]
    pub safe fn spare_shared_word() -> *mut u32;
    /// The blocks of the launch along an axis, which must be 0, 1 or 2.
    #[link_name = "__atomscope_shim_block_count"]
    pub fn block_count(axis: u32) -> u32;
    /// The threads of a block along an axis, which must be 0, 1 or 2.
    #[link_name = "__atomscope_shim_block_size"]
    pub fn block_size(axis: u32) -> u32;
    /// A counter that runs at a constant rate.
    #[link_name = "__atomscope_shim_steady_counter"]
    pub safe fn steady_counter() -> u64;
}
