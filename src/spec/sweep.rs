//! Axes, and the points of their product.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use minijinja::Value;
use schemars::JsonSchema;
use serde::Deserialize;

use super::reader::{Form, Reader};
use super::{Fault, NodeId, Scope, Variable, literal};
use crate::record::Params;

pub const MAX_CASES: usize = 1_000_000;

/// Evenly spaced values.
#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Range")]
pub struct RangeSpec {
    /// The first value.
    from: f64,
    /// The last value, if the spacing reaches it exactly.
    to: f64,
    /// What is added each time; 1 by default.
    step: Option<f64>,
    /// What each value is multiplied by, in place of a step.
    factor: Option<f64>,
}

/// An axis that has been counted, and whose values are not made yet.
pub enum WrittenAxis<'a> {
    List(Vec<Reader<'a>>),
    Range(RangeSpec, usize, NodeId),
}

#[derive(Clone)]
pub struct Axis {
    pub name: Arc<str>,
    /// Each value as expressions see it, with its place in the spec.
    pub values: Vec<(Value, NodeId)>,
    /// Each value as results show it.
    pub shown: Vec<serde_json::Value>,
    pub was_read: Option<Arc<AtomicBool>>,
}

pub struct Sweep(pub Vec<Axis>);

impl RangeSpec {
    fn value(&self, index: usize) -> f64 {
        let value = match self.factor {
            Some(factor) => self.from * factor.powi(index as i32),
            None => self.from + self.step.unwrap_or(1.0) * index as f64,
        };
        match self.factor {
            _ if value.fract() == 0.0 => value,
            // Three steps of 0.1 are to give 0.3, and three of them from -0.3 are to give 0.
            None if value.abs() < self.from.abs() * 1e-14 => 0.0,
            _ => format!("{value:.12e}").parse().unwrap_or(value),
        }
    }

    fn count(&self) -> Result<usize, (&'static str, &'static str)> {
        let Self { from, to, step, factor } = *self;
        if ![from, to].into_iter().chain(step).chain(factor).all(f64::is_finite) {
            return Err(("a range's numbers must be finite", "write finite numbers"));
        }
        let (strides, rises) = match (step, factor) {
            (Some(_), Some(_)) => return Err(("a range has `step` and `factor`", "keep only one")),
            (Some(0.0), _) => return Err(("a range with step 0 never ends", "use another step")),
            (_, Some(1.0)) => return Err(("a range with factor 1 never ends", "try factor 2")),
            (_, Some(factor)) if factor <= 0.0 || from <= 0.0 || to <= 0.0 => {
                return Err(("a range with a factor needs positive numbers", "start from 1, say"));
            }
            (_, Some(factor)) => ((to / from).ln() / factor.ln(), factor > 1.0),
            (step, None) => ((to - from) / step.unwrap_or(1.0), step.unwrap_or(1.0) > 0.0),
        };
        if strides < 0.0 {
            return Err(("this range is empty", "swap `from` and `to`, or reverse the spacing"));
        }
        // Rounding may leave `strides` just short of a whole number, so the next value is tried.
        let last = strides.min(1e15).round() as usize;
        let overshoots = if rises { self.value(last) > to } else { self.value(last) < to };
        Ok(last + 1 - usize::from(overshoots && last > 0))
    }
}

impl<'a> WrittenAxis<'a> {
    pub fn read(reader: Reader<'a>) -> Result<Self, Fault> {
        let node = reader.node;
        let items = match reader.form()? {
            Form::Map(_) => {
                let range: RangeSpec = reader.read()?;
                let count =
                    range.count().map_err(|(cause, remedy)| Fault::new(node, cause, remedy));
                return Ok(Self::Range(range, count?, node));
            }
            Form::List(items) => items,
            Form::Null => Vec::new(),
            _ => vec![reader],
        };
        if items.is_empty() {
            return Err(Fault::new(node, "this axis has no values", "give it one, or remove it"));
        }
        Ok(Self::List(items))
    }

    pub fn count(&self) -> usize {
        match self {
            Self::List(items) => items.len(),
            Self::Range(_, count, _) => *count,
        }
    }

    pub fn make(&self, name: &str) -> Result<Axis, Fault> {
        let mut axis = Axis { name: name.into(), values: vec![], shown: vec![], was_read: None };
        for index in 0..self.count() {
            let ((value, shown), node) = match self {
                Self::List(items) => (items[index].value()?, items[index].node),
                Self::Range(range, _, node) => {
                    let number = range.value(index);
                    let as_float = (number.into(), number.into());
                    (literal::whole(number).map_or(as_float, |n| (n.into(), n.into())), *node)
                }
            };
            axis.values.push((value, node));
            axis.shown.push(shown);
        }
        Ok(axis)
    }
}

impl Sweep {
    pub fn points(&self) -> usize {
        self.0.iter().map(|axis| axis.values.len()).product()
    }

    /// Each axis with the position of its value at a point. The last varies fastest.
    fn positions(&self, point: usize) -> impl Iterator<Item = (&Axis, usize)> {
        let mut period = self.points();
        self.0.iter().map(move |axis| {
            period /= axis.values.len();
            (axis, point / period % axis.values.len())
        })
    }

    /// A point's values, as results show them.
    pub fn params(&self, point: usize) -> Params {
        let param = |(axis, at): (&Axis, usize)| (axis.name.to_string(), axis.shown[at].clone());
        self.positions(point).map(param).collect()
    }

    /// `scope`, with a point's values added.
    pub fn scope(&self, point: usize, mut scope: Scope) -> Scope {
        for (axis, position) in self.positions(point) {
            let (value, node) = axis.values[position].clone();
            let was_read = axis.was_read.clone();
            scope.define(axis.name.clone(), Variable { value, node, was_read });
        }
        scope
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn values(from: f64, to: f64, step: Option<f64>, factor: Option<f64>) -> Vec<f64> {
        let range = RangeSpec { from, to, step, factor };
        (0..range.count().unwrap_or(0)).map(|index| range.value(index)).collect()
    }

    #[test]
    fn fractions_do_not_drift_or_lose_the_last_value() {
        assert_eq!(values(-0.3, 0.3, Some(0.1), None), [-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]);
        assert_eq!(values(1.0, 1e-3, None, Some(0.1)), [1.0, 0.1, 0.01, 0.001]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), ..Default::default() })]
        #[test]
        fn a_stepped_range_is_what_a_loop_gives(from in -99..99i32, to in -99..99i32, step in -9..9i32) {
            let looped = (0..200).map(|index| from + index * step)
                .take_while(|value| step > 0 && *value <= to || step < 0 && *value >= to);
            let expected: Vec<f64> = looped.map(f64::from).collect();
            prop_assert_eq!(values(from as f64, to as f64, Some(step as f64), None), expected);
        }

        #[test]
        fn a_multiplied_range_ends_at_or_before_its_limit(
            from in 1..50u64, factor in 2..11u64, power in 0..12u32, short in 0..2u64,
        ) {
            let to = from * factor.pow(power) - short;
            let expected: Vec<f64> =
                (0..power + 1 - short as u32).map(|n| (from * factor.pow(n)) as f64).collect();
            prop_assert_eq!(values(from as f64, to as f64, None, Some(factor as f64)), expected);
        }

        #[test]
        fn points_count_up_with_the_last_axis_fastest(sizes in prop::collection::vec(1..5usize, 0..5)) {
            let axis = |&size: &usize| {
                let range = RangeSpec { from: 1.0, to: size as f64, step: None, factor: None };
                WrittenAxis::Range(range, size, NodeId::NONE).make("axis").unwrap()
            };
            let sweep = Sweep(sizes.iter().map(axis).collect());
            let points: Vec<Vec<usize>> = (0..sweep.points())
                .map(|point| sweep.positions(point).map(|(_, position)| position).collect())
                .collect();
            prop_assert_eq!(points.len(), sizes.iter().product::<usize>());
            prop_assert!(points.is_sorted_by(|earlier, later| earlier < later));
            prop_assert!(points.iter().all(|point| point.iter().zip(&sizes).all(|(p, n)| p < n)));
        }
    }
}
