//! out = function(inputs), element by element, in the order of the output's memory.

use crate::backends::Result;
use crate::backends::cpu::blocks::{
    Number, Real, Source, Spare, Tiles, Tiling, View, activate, even_columns, vectorised,
};
use crate::backends::cpu::routine::Routine;
use crate::backends::cpu::threads::Threads;
use crate::primitive::{Activation, ActivationKind, Map, MapFunction};
use crate::tensor::DType;

/// Three blocks of this many elements stay in the first cache.
const BLOCK: usize = 2048;

pub fn prepare(map: &Map, threads: &Threads) -> Result<Routine> {
    match map.out.desc.dtype.working() {
        DType::F32 => routine(map, threads, combine_reals::<f32>, activate::<f32>),
        DType::F64 => routine(map, threads, combine_reals::<f64>, activate::<f64>),
        _ => routine(map, threads, combine_integers, activate_integers),
    }
}

type Combine<T> = fn(MapFunction, &[T], &[T], &mut [T]);

fn routine<T: Number>(
    map: &Map,
    threads: &Threads,
    combine: Combine<T>,
    activate: fn(Activation, &mut [T]),
) -> Result<Routine> {
    let (row_axes, column_axes) =
        even_columns(&map.out.desc, map.inputs.iter().map(|input| &input.desc));
    let view = |operand| View::new(operand, &row_axes, &column_axes);
    let (inputs, out): (Vec<View>, _) = (map.inputs.iter().map(view).collect(), view(&map.out));
    // An input that runs the other way is read in strips as high as a cache line is long.
    let height = if inputs.iter().any(View::is_column_major) { 32.min(out.shape()[0]) } else { 1 };
    let width = out.shape()[1].clamp(1, BLOCK / height);
    let tiling = Tiling::new(out, [BLOCK / width, width])?;

    let function = map.function;
    let each = if matches!(function, MapFunction::Activation(_)) { 0.5 } else { 0.25 };
    let nanoseconds = each * map.out.desc.elements() as f64;
    let spare = || Spare::new(tiling.tile().iter().product());
    let mut team = threads.team(tiling.count(), nanoseconds, || [spare(), spare(), spare()]);
    Ok(Routine::new(map.out.buffer, move |mut buffers| {
        let tiles = Tiles::new(&tiling, &mut buffers);
        let input = |index: usize| Source::new(&inputs[index], &buffers);
        team.run(|index, [spare_a, spare_b, spare_out]| {
            let mut tile = tiles.take(index);
            let block = tile.block();
            tile.fill(&block, spare_out, |out| match function {
                MapFunction::Activation(activation) => {
                    activate(activation, input(0).load(&block, out))
                }
                _ => combine(
                    function,
                    input(0).read(&block, spare_a),
                    input(1).read(&block, spare_b),
                    out,
                ),
            });
        });
    }))
}

fn combine_reals<T: Real>(function: MapFunction, a: &[T], b: &[T], out: &mut [T]) {
    let is_nan = |value: T| value.partial_cmp(&value).is_none();
    match function {
        MapFunction::Add => each(a, b, out, |a, b| a + b),
        MapFunction::Sub => each(a, b, out, |a, b| a - b),
        MapFunction::Mul => each(a, b, out, |a, b| a * b),
        MapFunction::Div => each(a, b, out, |a, b| a / b),
        MapFunction::Min => each(a, b, out, |a, b| if a < b || is_nan(a) { a } else { b }),
        MapFunction::Max => each(a, b, out, |a, b| if a > b || is_nan(a) { a } else { b }),
        MapFunction::Activation(_) => unreachable!("an activation has one input"),
    }
}

fn combine_integers(function: MapFunction, a: &[i64], b: &[i64], out: &mut [i64]) {
    match function {
        MapFunction::Add => each(a, b, out, i64::wrapping_add),
        MapFunction::Sub => each(a, b, out, i64::wrapping_sub),
        MapFunction::Mul => each(a, b, out, i64::wrapping_mul),
        MapFunction::Div => each(a, b, out, |a, b| if b == 0 { 0 } else { a.wrapping_div(b) }),
        MapFunction::Min => each(a, b, out, i64::min),
        MapFunction::Max => each(a, b, out, i64::max),
        MapFunction::Activation(_) => unreachable!("an activation has one input"),
    }
}

fn activate_integers(activation: Activation, values: &mut [i64]) {
    match activation.kind {
        ActivationKind::Identity => {}
        ActivationKind::Relu => values.iter_mut().for_each(|value| *value = (*value).max(0)),
        ActivationKind::Abs => values.iter_mut().for_each(|value| *value = value.wrapping_abs()),
        _ => values.iter_mut().for_each(|value| {
            let mut real = [value.to_f64()];
            activate(activation, &mut real);
            *value = i64::from_f64(real[0]);
        }),
    }
}

fn each<T: Copy>(a: &[T], b: &[T], out: &mut [T], function: impl Fn(T, T) -> T) {
    vectorised(
        #[inline(always)]
        || {
            for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
                *out = function(*a, *b);
            }
        },
    );
}
