//! What the three attention ops share: their keys in one form, and all that follows from those.

use super::heads::SequenceOrder;
use super::pages;
use crate::ops::{Input, Table};
use crate::primitive::{Attention, AttentionExtras, Causal, Offsets, Operand, Primitive, Sequence};
use crate::tensor::{DType, Fill, TensorDesc};

#[derive(Clone, Copy)]
pub struct Form<'a> {
    pub q: &'a Input,
    pub k: &'a Input,
    /// Without it, the first `v_size` elements of each key are its value.
    pub v: Option<&'a Input>,
    pub v_size: Option<usize>,
    pub causal: Causal,
    pub scale: Option<f64>,
    pub order: SequenceOrder,
    pub window: Option<usize>,
    pub softcap: Option<f64>,
    pub mask: Option<&'a Input>,
    pub sinks: Option<&'a Input>,
    pub scale_k: Option<&'a Input>,
    pub scale_v: Option<&'a Input>,
    pub q_lengths: Option<&'a [usize]>,
    pub kv_lengths: Option<&'a [usize]>,
    pub is_paged: bool,
    pub page_table: Option<&'a Input>,
    /// How many ports the op has that are not named here.
    pub other_ports: usize,
}

/// The methods of `Op` that an op's `form()` answers alone.
macro_rules! methods_of_form {
    () => {
        fn tables(&self) -> Vec<crate::ops::Table> {
            self.form().tables()
        }

        fn bytes_read(&self, port: &str) -> Option<usize> {
            self.form().bytes_read(port)
        }

        fn fill(&self, port: &str) -> Option<crate::tensor::Fill> {
            self.form().fill(port)
        }

        fn sizes(&self) -> Vec<(&'static str, usize)> {
            self.form().sizes()
        }
    };
}
pub(super) use methods_of_form;

impl Form<'_> {
    /// Pages are a batch of short sequences.
    pub fn key_order(&self) -> SequenceOrder {
        if self.is_paged { SequenceOrder::Bshd } else { self.order }
    }

    /// The lengths of the keys and of the queries, with their defaults.
    pub fn lengths(&self) -> [Option<Vec<usize>>; 2] {
        let keys = self.kv_lengths.or(self.q_lengths).map(Vec::from);
        let ones = keys.as_ref().filter(|_| self.is_paged).map(|keys| vec![1; keys.len()]);
        [keys, self.q_lengths.map(Vec::from).or(ones)]
    }

    pub fn tables(&self) -> Vec<Table> {
        let list = |name, values: &[usize]| Table {
            name,
            shape: vec![values.len()],
            values: values.iter().map(|&value| value as f64).collect(),
        };
        let names = [["kv_lengths", "kv_offsets"], ["q_lengths", "q_offsets"]];
        let mut tables = Vec::new();
        for ([of_lengths, of_offsets], lengths) in names.into_iter().zip(self.lengths()) {
            let Some(lengths) = lengths else { continue };
            tables.extend([list(of_lengths, &lengths), list(of_offsets, &offsets(&lengths))]);
        }
        if self.is_paged && self.page_table.is_none() {
            let shape = pages::table_shape(self).into();
            tables.push(Table { name: "page_table", shape, values: pages::shuffled(self) });
        }
        tables
    }

    /// The first output, and the log of each softmax's sum where there is a value to go with it.
    pub fn outputs(&self) -> Vec<TensorDesc> {
        let rows = &self.q.shape[..self.q.rank() - 1];
        let size = self.values().desc.shape[3];
        let out = TensorDesc::packed(self.q.dtype, &[rows, &[size]].concat());
        [out].into_iter().chain((size > 0).then(|| TensorDesc::packed(DType::F32, rows))).collect()
    }

    fn values(&self) -> Operand {
        let mut values = self.key_order().by_head(self.v.unwrap_or(self.k).operand());
        values.desc.shape[3] = self.v_size.unwrap_or(values.desc.shape[3]);
        values
    }

    pub fn scale(&self) -> f64 {
        self.scale.unwrap_or(1.0 / (self.q.shape[self.q.rank() - 1].max(1) as f64).sqrt())
    }

    pub fn lowered(&self, out: &Operand, lse: Option<&Operand>) -> Attention {
        let optional = [self.v, self.mask, self.sinks, self.scale_k, self.scale_v, self.page_table];
        let first_table = 2 + optional.iter().flatten().count() + self.other_ports;
        let [kv_lengths, q_lengths] = self.lengths();
        let table_of = |lengths: Option<Vec<usize>>, table: usize| {
            lengths
                .map(|lengths| Offsets { buffer: first_table + table, values: offsets(&lengths) })
        };
        let operand = |input: Option<&Input>| input.map(|input| input.operand().clone());
        let own_table = || Operand {
            buffer: first_table + 4,
            desc: TensorDesc::packed(DType::I32, &pages::table_shape(self)),
        };
        let with_size_of_one = |lse: &Operand| {
            let mut desc = lse.desc.clone();
            desc.shape.push(1);
            desc.strides.push(1);
            self.order.by_head(&lse.viewed_as(desc))
        };
        let mut problem = Attention {
            q: self.order.by_head(self.q.operand()),
            k: self.key_order().by_head(self.k.operand()),
            v: self.values(),
            out: self.order.by_head(out),
            scale: self.scale(),
            causal: self.causal,
            extras: AttentionExtras {
                window: self.window,
                softcap: self.softcap,
                mask: None,
                sinks: operand(self.sinks),
                scale_k: operand(self.scale_k),
                scale_v: operand(self.scale_v.or(self.scale_k.filter(|_| self.v.is_none()))),
                lse: lse.map(with_size_of_one),
                q_offsets: table_of(q_lengths, 3),
                kv_offsets: table_of(kv_lengths, 1),
                page_table: operand(self.page_table).or_else(|| self.is_paged.then(own_table)),
            },
        };
        let spread = |mask: &Input| {
            Some(mask.operand().viewed_as(mask.broadcast_to(&shape_of_scores(&problem))?))
        };
        problem.extras.mask = self.mask.and_then(spread);
        problem
    }

    /// For questions that do not concern the output.
    pub fn inputs(&self) -> Attention {
        self.lowered(self.q.operand(), None)
    }

    pub fn primitive(&self, out: &[Operand]) -> Primitive {
        let problem = Box::new(self.lowered(&out[0], out.get(1)));
        match problem.first_extra().is_some() || out.len() > 1 {
            true => Primitive::ExtendedAttention(problem),
            false => Primitive::Attention(problem),
        }
    }

    /// For so many products with the keys and with the values, over the pairs of a query and a key that
    /// it sees. `mask` is data, and takes none away.
    pub fn flops(&self, with_keys: usize, with_values: usize) -> u64 {
        let problem = self.inputs();
        let depth = with_keys * problem.k.desc.shape[3] + with_values * problem.v.desc.shape[3];
        let factors = [2, problem.q.desc.shape[1], depth].map(|factor| factor as u128);
        let pairs = total(&problem, Sequence::pairs);
        factors.into_iter().fold(pairs, u128::saturating_mul).try_into().unwrap_or(u64::MAX)
    }

    pub fn bytes_read(&self, port: &str) -> Option<usize> {
        let problem = self.inputs();
        let used = |sequence: &Sequence| sequence.seen_by_any(0..sequence.queries);
        let bytes = match port {
            "k" | "v" if problem.first_extra().is_some() => {
                let desc = if port == "k" { &problem.k.desc } else { &problem.v.desc };
                let each = desc.dtype.bytes_of(desc.shape[1] * desc.shape[3]) as u128;
                total(&problem, |sequence| used(sequence).len() as u128).saturating_mul(each)
            }
            "page_table" => {
                let size = self.k.shape[1];
                let pages =
                    |keys: std::ops::Range<usize>| keys.end.div_ceil(size) - keys.start / size;
                4 * total(&problem, |sequence| pages(used(sequence)) as u128)
            }
            // A kernel takes either the lengths or the offsets.
            "q_offsets" | "kv_offsets" => 0,
            _ => return None,
        };
        bytes.try_into().ok()
    }

    pub fn sizes(&self) -> Vec<(&'static str, usize)> {
        let problem = self.inputs();
        let [q, k, v] = [&problem.q, &problem.k, &problem.v].map(|operand| &operand.desc.shape);
        let mut sizes = vec![
            ("batch", problem.sequences()),
            ("heads", q[1]),
            ("kv_heads", v[1]),
            ("queries", problem.queries()),
            ("keys", problem.keys()),
            ("head_size", q[3]),
            ("value_size", v[3]),
        ];
        sizes.extend((self.order == SequenceOrder::Thd).then_some(("tokens", q[2])));
        if self.is_paged {
            let width = pages::table_shape(self)[1];
            sizes.extend([("pages", k[0]), ("page_size", k[2]), ("table_width", width)]);
        }
        sizes
    }

    pub fn fill(&self, port: &str) -> Option<Fill> {
        let scale_for = |input: &Input| {
            let usual = if input.dtype.is_float() { 1.0 } else { 11.0 };
            Fill::Uniform([0.5 / usual, 1.5 / usual])
        };
        match port {
            // Among many keys, a sink counts only if it is about the log of their number.
            "sinks" => {
                Some(Fill::Uniform([0.0, f64::from(self.inputs().keys().max(1).ilog2() + 1)]))
            }
            "scale_k" => Some(scale_for(self.k)),
            "scale_v" => Some(scale_for(self.v.unwrap_or(self.k))),
            _ => None,
        }
    }
}

pub fn shape_of_scores(problem: &Attention) -> [usize; 4] {
    [problem.sequences(), problem.q.desc.shape[1], problem.queries(), problem.keys()]
}

/// The sum of a count over all sequences.
fn total(problem: &Attention, count: impl Fn(&Sequence) -> u128) -> u128 {
    let of = |index| count(&problem.sequence(index));
    match problem.extras.kv_offsets {
        Some(_) => (0..problem.sequences()).map(of).sum(),
        None => of(0).saturating_mul(problem.sequences() as u128),
    }
}

fn offsets(lengths: &[usize]) -> Vec<usize> {
    let mut offsets = vec![0];
    lengths.iter().for_each(|length| offsets.push(offsets[offsets.len() - 1] + length));
    offsets
}
