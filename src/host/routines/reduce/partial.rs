//! The results of a group, over the terms seen so far.

use crate::host::blocks::{Number, Real, Tile, fold, vectorised};
use crate::primitive::{Reduce, ReduceFunction as Function};

/// What a reduction needs of a working type.
pub trait Term: Number {
    fn plus(self, other: Self) -> Self;
    fn size(self) -> Self;
    fn shared_among(self, count: usize) -> Self;
}

impl<T: Real> Term for T {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn size(self) -> Self {
        self.magnitude()
    }

    fn shared_among(self, count: usize) -> Self {
        self / T::from_f64(count as f64)
    }
}

impl Term for i64 {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn size(self) -> Self {
        self.wrapping_abs()
    }

    fn shared_among(self, count: usize) -> Self {
        self / count.max(1) as Self
    }
}

pub struct Partial<T> {
    function: Function,
    identity: T,
    values: Vec<T>,
    /// For an argmax, the term that gave each value.
    positions: Vec<i64>,
}

/// Calls a generic method with the function that joins one more term to a result.
macro_rules! with_join {
    ($partial:ident.$method:ident($terms:expr)) => {
        match $partial.function {
            Function::Min => $partial.$method($terms, |x| x, T::smaller),
            Function::Max | Function::ArgMax { .. } => $partial.$method($terms, |x| x, T::larger),
            Function::Amax => $partial.$method($terms, T::size, T::larger),
            Function::Sum | Function::Mean => $partial.$method($terms, |x| x, T::plus),
        }
    };
}

impl<T: Term> Partial<T> {
    pub fn new(reduce: &Reduce) -> Self {
        let identity = T::from_f64(reduce.identity());
        Self { function: reduce.function, identity, values: Vec::new(), positions: Vec::new() }
    }

    pub fn start(&mut self, results: usize, first_term: usize) {
        self.values.clear();
        self.values.resize(results, self.identity);
        if let Function::ArgMax { .. } = self.function {
            self.positions.clear();
            self.positions.resize(results, first_term as i64);
        }
    }

    /// `block` has a row for each result, starting with the term numbered `first`.
    pub fn add_along(&mut self, block: &[T], first: usize) {
        let Function::ArgMax { last } = self.function else {
            return with_join!(self.join_along(block));
        };
        let rows = block.chunks(block.len() / self.values.len());
        vectorised(
            #[inline(always)]
            || {
                for ((best, position), row) in
                    self.values.iter_mut().zip(&mut self.positions).zip(rows)
                {
                    let largest = fold(row, self.identity, |x| x, T::larger);
                    if displaces(largest, *best, last) {
                        let mut row = row.iter();
                        let is_it = |x: &T| *x == largest || x.is_nan();
                        let found = if last { row.rposition(is_it) } else { row.position(is_it) };
                        (*best, *position) = (largest, (first + found.unwrap_or(0)) as i64);
                    }
                }
            },
        );
    }

    /// `block` has a column for each result, starting with the term numbered `first`.
    pub fn add_across(&mut self, block: &[T], first: usize) {
        let Function::ArgMax { last } = self.function else {
            return with_join!(self.join_across(block));
        };
        for (row, term) in block.chunks(self.values.len()).zip(first as i64..) {
            self.challenge(row, |_| term, last);
        }
    }

    pub fn merge(&mut self, later: &Self) {
        match self.function {
            Function::ArgMax { last } => {
                self.challenge(&later.values, |result| later.positions[result], last);
            }
            _ => self.add_across(&later.values, 0),
        }
    }

    pub fn store(&mut self, terms: usize, mut tile: Tile) {
        match self.function {
            Function::ArgMax { .. } => return tile.store(&tile.block(), &self.positions),
            Function::Mean => self.values.iter_mut().for_each(|sum| *sum = sum.shared_among(terms)),
            _ => {}
        }
        tile.store(&tile.block(), &self.values);
    }

    fn join_along(&mut self, block: &[T], term: impl Fn(T) -> T, join: impl Fn(T, T) -> T) {
        let rows = block.chunks(block.len() / self.values.len());
        vectorised(
            #[inline(always)]
            || {
                for (value, row) in self.values.iter_mut().zip(rows) {
                    *value = join(*value, fold(row, self.identity, &term, &join));
                }
            },
        );
    }

    fn join_across(&mut self, block: &[T], term: impl Fn(T) -> T, join: impl Fn(T, T) -> T) {
        vectorised(
            #[inline(always)]
            || {
                for row in block.chunks(self.values.len()) {
                    for (value, x) in self.values.iter_mut().zip(row) {
                        *value = join(*value, term(*x));
                    }
                }
            },
        );
    }

    fn challenge(&mut self, row: &[T], position_of: impl Fn(usize) -> i64, last: bool) {
        vectorised(
            #[inline(always)]
            || {
                let held = self.values.iter_mut().zip(&mut self.positions);
                for (result, ((best, position), x)) in held.zip(row).enumerate() {
                    let wins = displaces(*x, *best, last);
                    *position = if wins { position_of(result) } else { *position };
                    *best = if wins { *x } else { *best };
                }
            },
        );
    }
}

#[inline(always)]
fn displaces<T: Number>(later: T, best: T, last: bool) -> bool {
    (later > best) | (last & (later == best)) | (later.is_nan() & (last | !best.is_nan()))
}
