//! Keeps or drops each element by a hash of its position, in the order of the output's memory.

use crate::backends::Result;
use crate::backends::cpu::blocks::{Real, Source, Tiles, Tiling, View, even_columns, vectorised};
use crate::backends::cpu::routine::Routine;
use crate::backends::cpu::threads::Threads;
use crate::primitive::Dropout;
use crate::tensor::{DType, TensorDesc, random_bits};

const BLOCK: usize = 2048;

pub fn prepare(dropout: &Dropout, threads: &Threads) -> Result<Routine> {
    match dropout.out.desc.dtype {
        DType::F64 => routine::<f64>(dropout, threads),
        _ => routine::<f32>(dropout, threads),
    }
}

fn routine<T: Real>(dropout: &Dropout, threads: &Threads) -> Result<Routine> {
    let Dropout { x, out, mask, seed, .. } = dropout.clone();
    let (threshold, factor) = (dropout.threshold(), T::from_f64(dropout.factor()));
    let (row_axes, column_axes) = even_columns(&out.desc, [&x.desc]);
    let view = |operand| View::new(operand, &row_axes, &column_axes);
    // The offsets in a packed tensor are the positions.
    let packed = x.viewed_as(TensorDesc::packed(x.desc.dtype, &x.desc.shape));
    let (input, positions) = (view(&x), view(&packed));
    let width = input.shape()[1].clamp(1, BLOCK);
    let tiling = Tiling::new(view(&out), [BLOCK / width, width])?;
    let mask_tiling =
        mask.as_ref().map(|mask| Tiling::new(view(mask), tiling.tile())).transpose()?;

    let spare = || (vec![T::ZERO; BLOCK], vec![T::ZERO; BLOCK], vec![0; BLOCK]);
    let mut team = threads.team(tiling.count(), x.desc.elements() as f64, spare);
    Ok(Routine::new(out.buffer, move |mut buffers| {
        let (x, tiles) = (Source::new(&input, &buffers), Tiles::new(&tiling, &mut buffers));
        let masks = mask_tiling.as_ref().map(|tiling| Tiles::new(tiling, &mut buffers));
        team.run(|index, (spare_x, spare_out, kept)| {
            let mut tile = tiles.take(index);
            let block = tile.block();
            positions.for_each_run(&block, |run| {
                let mut drawn = [0; 256];
                for done in (0..run.len).step_by(drawn.len()) {
                    let drawn = &mut drawn[..(run.len - done).min(256)];
                    draw(seed, threshold, run.offset + done * run.stride, run.stride, drawn);
                    let slots = kept[run.position + done * run.step..].iter_mut();
                    slots.step_by(run.step).zip(drawn).for_each(|(slot, drawn)| *slot = *drawn);
                }
            });
            tile.fill(&block, spare_out, |out| apply(x.read(&block, spare_x), kept, factor, out));
            if let Some(masks) = &masks {
                masks.take(index).store::<i64>(&block, kept);
            }
        });
    }))
}

fn draw(seed: u64, threshold: u32, first: usize, stride: usize, kept: &mut [i64]) {
    vectorised(
        #[inline(always)]
        || {
            for (index, kept) in kept.iter_mut().enumerate() {
                let bits = random_bits(seed, (first + index * stride) as u64);
                *kept = i64::from(bits >> 32 >= u64::from(threshold));
            }
        },
    );
}

fn apply<T: Real>(x: &[T], kept: &[i64], factor: T, out: &mut [T]) {
    vectorised(
        #[inline(always)]
        || {
            for ((out, x), kept) in out.iter_mut().zip(x).zip(kept) {
                *out = if *kept != 0 { *x * factor } else { T::ZERO };
            }
        },
    );
}
