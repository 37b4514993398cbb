//! The remap on the CPU: a table for each axis, made once, and whole runs copied where they are long.

use rayon::prelude::*;

use super::{Axis, Border, Remap};
use crate::host::{Routine, Threads};

/// The bytes that one task writes.
const TASK_BYTES: usize = 64 << 10;
/// Shorter runs are not worth a call that copies.
const SHORTEST_RUN: usize = 8;

struct Tables {
    /// For each axis from the innermost, the input's offset for each index; `None` in a constant border.
    offsets: Vec<Vec<Option<usize>>>,
    /// For each index of the innermost axis, how many from there on are neighbours in the input.
    runs: Vec<usize>,
}

impl Remap {
    pub fn routine(&self, threads: &Threads) -> Routine {
        let tables = Tables::of(self);
        let x = self.x.buffer;
        let value = self.value.clone();
        let dtype = self.out.desc.dtype;
        Routine::parallel(self.out.buffer, threads, move |inputs, outputs| {
            let mut number = [0.0];
            let mut outside = [0; 8];
            if let Some(value) = &value {
                value.desc.dtype.decode(inputs[value.buffer], &mut number);
                dtype.encode(&number, &mut outside);
            }
            let copy = match dtype.size() {
                1 => Tables::copy::<1>,
                2 => Tables::copy::<2>,
                4 => Tables::copy::<4>,
                _ => Tables::copy::<8>,
            };
            outputs[0].par_chunks_mut(TASK_BYTES).enumerate().for_each(|(task, out)| {
                copy(&tables, inputs[x], &outside, task * TASK_BYTES, out);
            });
        })
    }
}

impl Tables {
    fn of(remap: &Remap) -> Self {
        let table = |axis: Axis| (0..axis.size).map(|i| source(axis, remap.border, i)).collect();
        let offsets: Vec<Vec<_>> = remap.innermost_first().into_iter().map(table).collect();
        let mut runs = vec![1; offsets[0].len()];
        for (index, pair) in offsets[0].windows(2).enumerate().rev() {
            if pair[0].is_some_and(|offset| pair[1] == Some(offset + 1)) {
                runs[index] += runs[index + 1];
            }
        }
        Self { offsets, runs }
    }

    fn copy<const SIZE: usize>(&self, x: &[u8], outside: &[u8], first_byte: usize, out: &mut [u8]) {
        let x = x.as_chunks::<SIZE>().0;
        let outside = outside.as_chunks().0[0];
        let mut out = out.as_chunks_mut().0;
        let width = self.runs.len();
        let mut row = first_byte / SIZE / width;
        let mut column = first_byte / SIZE % width;
        while !out.is_empty() {
            let (part, rest) = out.split_at_mut((width - column).min(out.len()));
            match self.row_start(row) {
                Some(start) => self.copy_row(&x[start.min(x.len())..], outside, column, part),
                None => part.fill(outside),
            }
            (out, row, column) = (rest, row + 1, 0);
        }
    }

    fn row_start(&self, mut row: usize) -> Option<usize> {
        let mut start = 0;
        for offsets in &self.offsets[1..] {
            start += offsets[row % offsets.len()]?;
            row /= offsets.len();
        }
        Some(start)
    }

    fn copy_row<E: Copy>(&self, x: &[E], outside: E, column: usize, out: &mut [E]) {
        let offsets = &self.offsets[0][column..];
        let runs = &self.runs[column..];
        let mut done = 0;
        while done < out.len() {
            let count = runs[done].min(out.len() - done);
            let offset = offsets[done];
            if let Some(offset) = offset.filter(|_| count >= SHORTEST_RUN) {
                out[done..][..count].copy_from_slice(&x[offset..][..count]);
                done += count;
                continue;
            }
            for (out, offset) in out[done..].iter_mut().zip(&offsets[done..]).take(SHORTEST_RUN) {
                *out = offset.map_or(outside, |offset| x[offset]);
            }
            done += SHORTEST_RUN;
        }
    }
}

fn source(Axis { map, stride, .. }: Axis, border: Border, index: usize) -> Option<usize> {
    let at = (map.scale * index as i64 + map.shift) / map.divisor;
    let length = map.length as i64;
    let within = match border {
        _ if (0..length).contains(&at) => at,
        Border::Constant => return None,
        Border::Edge => at.clamp(0, length - 1),
        Border::Wrap => at.rem_euclid(length),
        Border::Reflect => {
            length - 1 - (at.rem_euclid((2 * length - 2).max(1)) - (length - 1)).abs()
        }
    };
    Some((map.first + within as usize) * stride)
}
