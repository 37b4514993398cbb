//! Pooling and the norms of images.

use super::algorithm;
use super::api::role;
use super::choose::{Problem, Window};
use super::functions::{activation, scale_and_shift};
use super::recipe::{Calls, Recipe};
use crate::backends::{Result, decline};
use crate::primitive::{BatchNorm, BatchNormMode, Lrn, LrnRegion, Pool, PoolKind};

pub fn pool(mut recipe: Recipe, pool: &Pool) -> Result<Calls> {
    let mut axes = pool.window.clone();
    for (axis, index) in axes.iter_mut().zip(2..) {
        let needed = axis.needed_after(pool.x.desc.shape[index], pool.out.desc.shape[index]);
        if needed > axis.padding[1] && pool.kind == PoolKind::AverageWithPadding {
            return decline("it would count the taps past the padding");
        }
        if axis.has_empty_window(pool.x.desc.shape[index], pool.out.desc.shape[index]) {
            return decline("a window holds nothing but padding");
        }
        axis.padding[1] = needed;
    }
    let kind = match pool.kind {
        PoolKind::Max => algorithm::MAX_POOL,
        PoolKind::AverageWithPadding => algorithm::PADDED_AVERAGE_POOL,
        PoolKind::Average => algorithm::AVERAGE_POOL,
    };
    let x = recipe.input(role::SOURCE, &pool.x)?;
    let out = recipe.output(role::RESULT, &pool.out)?;
    recipe.finish(Problem::Pool(kind, &Window::new(&axes), [&x, &out]))
}

pub fn batch_norm(mut recipe: Recipe, norm: &BatchNorm) -> Result<Calls> {
    const GIVEN_STATISTICS: u32 = 1;
    if norm.mode != BatchNormMode::Spatial {
        return decline("its batch norm is only spatial");
    }
    let mut flags = scale_and_shift(&mut recipe, &norm.scale, &norm.bias)?;
    match (&norm.training, &norm.running) {
        (Some(training), _) if training.inverse_deviation.is_none() => {
            recipe.optional_output(role::MEAN, training.mean.as_ref());
            recipe.optional_output(role::VARIANCE, None);
        }
        (None, Some([mean, variance])) => {
            recipe.input(role::MEAN, mean)?;
            recipe.input(role::VARIANCE, variance)?;
            flags |= GIVEN_STATISTICS;
        }
        _ => return decline("it gives no inverse deviation or running statistics"),
    }
    recipe.input(role::SOURCE, &norm.x)?;
    let out = recipe.output(role::RESULT, &norm.out)?;
    let training = norm.training.is_some();
    if training && activation(norm.activation)?.is_some() {
        return decline("it fuses no activation in training");
    }
    recipe.then(activation(norm.activation)?);
    recipe.finish(Problem::BatchNorm { training, eps: norm.eps, flags, formats: [&out, &out] })
}

pub fn lrn(mut recipe: Recipe, lrn: &Lrn) -> Result<Calls> {
    if lrn.size.is_multiple_of(2) {
        return decline("its regions have odd sizes");
    }
    recipe.input(role::SOURCE, &lrn.x)?;
    let out = recipe.output(role::RESULT, &lrn.out)?;
    let algorithm = match lrn.region {
        LrnRegion::AcrossChannels => algorithm::LRN_ACROSS,
        LrnRegion::WithinChannel => algorithm::LRN_WITHIN,
    };
    let constants = [lrn.alpha, lrn.beta, lrn.bias];
    recipe.finish(Problem::Lrn { algorithm, size: lrn.size, constants, formats: [&out, &out] })
}
