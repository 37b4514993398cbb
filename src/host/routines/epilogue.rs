//! What turns the sums of a product or of a convolution into its results, in one pass over a tile.

use crate::host::Buffers;
use crate::host::blocks::{Block, Real, Source, Tile, View, activate, update};
use crate::primitive::{Activation, ActivationKind, Conv, Gemm, Operand};

/// Elements that are finished at a time, so that they stay in the first cache.
pub const STRIP: usize = 2048;

pub struct Epilogue<T> {
    pub alpha: T,
    scales: Vec<View>,
    /// Each with its weight.
    addends: Vec<(View, T)>,
    activation: Activation,
}

impl<T: Real> Epilogue<T> {
    /// activation(alpha·scale_a·scale_b·sums + beta·c + bias)
    pub fn of_gemm(gemm: &Gemm) -> Self {
        let view = |operand: &Operand| View::split_at(operand, operand.desc.rank() - 1);
        let c = gemm.c.iter().map(|c| (view(c), T::from_f64(gemm.beta)));
        Self {
            alpha: T::from_f64(gemm.alpha),
            scales: gemm.scale_a.iter().chain(&gemm.scale_b).map(view).collect(),
            addends: c.chain(gemm.bias.iter().map(|bias| (view(bias), T::ONE))).collect(),
            activation: gemm.activation,
        }
    }

    /// activation(sums + bias + residual). `view` splits a tensor of the shape of `result` into rows
    /// and columns.
    pub fn of_conv(conv: &Conv, result: &Operand, view: impl Fn(&Operand) -> View) -> Self {
        let bias = conv.bias.as_ref().map(|bias| bias.along_channels_of(result));
        let addends = bias.iter().chain(&conv.residual).map(|it| (view(it), T::ONE)).collect();
        Self { alpha: T::ONE, scales: Vec::new(), addends, activation: conv.activation }
    }

    /// Whether there is nothing to it but alpha.
    pub fn only_scales(&self) -> bool {
        self.scales.is_empty()
            && self.addends.is_empty()
            && self.activation.kind == ActivationKind::Identity
    }

    /// Turns the tile's dense sums into its results and stores them.
    pub fn finish(&self, buffers: &Buffers, sums: &mut [T], spare: &mut [T], tile: &mut Tile) {
        let block = tile.block();
        let width = block.columns.len();
        let height = (STRIP / width).max(1);
        let strips = sums[..block.elements()].chunks_mut(height * width);
        for (part, values) in block.parts([height, width]).zip(strips) {
            self.apply(buffers, &part, values, spare);
            tile.store(&part, values);
        }
    }

    /// `values` is the block's dense form, and `spare` at least as long.
    pub fn apply(&self, buffers: &Buffers, block: &Block, values: &mut [T], spare: &mut [T]) {
        let alpha = self.alpha;
        if alpha != T::ONE {
            values.iter_mut().for_each(|value| *value = *value * alpha);
        }
        for scale in &self.scales {
            let scales = Source::new(scale, buffers).read(block, spare);
            update(values, scales, |value, scale| value * scale);
        }
        for &(ref addend, weight) in &self.addends {
            let terms = Source::new(addend, buffers).read(block, spare);
            update(values, terms, move |value, term| value + weight * term);
        }
        activate(self.activation, values);
    }
}
