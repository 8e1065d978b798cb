use atomscope::{Custom, bytemuck, prelude::*};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rgb([u8; 3]);

unsafe impl bytemuck::Zeroable for Rgb {}
unsafe impl bytemuck::Pod for Rgb {}

impl Custom for Rgb {
    type Bits = u32;
}

pub fn wrong_size(cell: &Atomic<Rgb>) -> Rgb {
    cell.load(Relaxed, Device) //~ choose the word of the same size
}

pub fn under_aligned(pair: &mut [f32; 2]) {
    Atomic::from_mut(pair); //~ needs a type whose alignment equals its size
}
