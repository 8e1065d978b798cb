//! The host's side: checking the sizes, and launching.

use anyhow::{Result, ensure};
use atomscope_kernel::prelude::*;

use crate::{sum_image, sum_images};

/// A field whose sizes divide, in an executor's memory.
#[derive(Debug)]
pub struct Field {
    values: Buffer<f32>,
    images: usize,
}

impl Field {
    /// Uploads `values`. It fails unless they make equal layers, and those make equal images.
    pub fn new(exec: &Executor, values: &[f32], layers: usize, images: usize) -> Result<Self> {
        let len = values.len();
        ensure!(
            len.checked_rem(layers) == Some(0),
            "{len} values do not make {layers} equal layers"
        );
        ensure!(
            layers.checked_rem(images) == Some(0),
            "{layers} layers do not make {images} equal images"
        );
        Ok(Self { values: exec.upload(values)?, images })
    }

    /// The sum of the image at `index`.
    pub fn sum(&self, index: usize) -> Result<f32> {
        ensure!(index < self.images, "there is no image {index}: the last is {}", self.images - 1);
        let (exec, len) = (self.values.executor(), self.image_len());
        let mut sum = exec.zeros(1)?;
        exec.launch(exec.strided_grid(len), sum_image(&self.values, index, len, &mut sum))?;
        Ok(sum.download()?[0])
    }

    /// The sum of each image, from one launch.
    pub fn sums(&self) -> Result<Vec<f32>> {
        let exec = self.values.executor();
        let mut sums = exec.zeros(self.images)?;
        let starts = Vec::from_iter((0..=self.images).map(|image| image * self.image_len()));
        let grid = exec.strided_grid(self.values.len());
        exec.launch(grid, sum_images(&self.values, &exec.upload(&starts)?, &mut sums))?;
        Ok(sums.download()?)
    }

    fn image_len(&self) -> usize {
        self.values.len() / self.images
    }
}
