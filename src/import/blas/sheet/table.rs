//! One table: its columns, and the call that a row under them stands for.

use std::ops::Range;

use super::cells;
use super::cutlass;
use crate::import::blas::{A, B, C, D, Gemm, LEADING, STRIDES, amd, transposed};
use crate::import::call::Call;
use crate::import::fields::Fields;
use crate::primitive::ActivationKind;
use crate::spec::head;
use crate::tensor::DType;

const SIZES: [&str; 3] = ["m", "n", "k"];

/// What a spreadsheet's row of sums is labelled.
const TOTALS: [&str; 8] =
    ["total", "totals", "subtotal", "grand total", "sum", "average", "summe", "gesamt"];

/// Each column with its headings, in lower case and without punctuation.
const COLUMNS: &[(&str, &[&str])] = &[
    ("m", &["m", "sizem"]),
    ("n", &["n", "sizen"]),
    ("k", &["k", "sizek"]),
    ("batch", &["batch", "b", "batches", "batchcount", "batchsize"]),
    ("count", &["count", "calls", "callcount", "weight", "occurrences", "repeats"]),
    ("name", &["name", "label", "layer"]),
    ("dtype", &["dtype", "type", "datatype", "precision"]),
    ("a_type", &["atype", "adtype"]),
    ("b_type", &["btype", "bdtype"]),
    ("c_type", &["ctype", "cdtype"]),
    ("d_type", &["outdtype", "outtype", "outputtype"]),
    ("compute", &["compute", "computetype"]),
    ("trans_a", &["transa", "transposea", "atranspose", "ta", "at"]),
    ("trans_b", &["transb", "transposeb", "btranspose", "tb", "bt"]),
    ("alpha", &["alpha"]),
    ("beta", &["beta"]),
    ("bias", &["bias", "biasvector"]),
    ("bias_type", &["biastype"]),
    ("activation", &["activation", "activationtype"]),
    ("sparsity", &["sparsity"]),
    ("lda", &["lda"]),
    ("ldb", &["ldb"]),
    ("ldc", &["ldc"]),
    ("ldd", &["ldd"]),
    ("stride_a", &["stridea"]),
    ("stride_b", &["strideb"]),
    ("stride_c", &["stridec"]),
    ("stride_d", &["strided"]),
];

pub struct Table {
    /// The cells of a row that belong to it.
    span: Range<usize>,
    headings: Vec<String>,
    columns: Vec<Option<&'static str>>,
    pub is_of_cutlass: bool,
}

#[derive(PartialEq)]
pub enum Row {
    Product,
    Total,
    /// Nothing, or one cell of text.
    Title,
    /// Words stand under m, n and k.
    OtherHeader,
}

fn within<'a>(row: &'a [String], span: &Range<usize>) -> &'a [String] {
    &row[span.start.min(row.len())..span.end.min(row.len())]
}

fn column(heading: &str, headings: &[String]) -> Option<&'static str> {
    let has = |other: &str| headings.iter().any(|heading| heading == other);
    // Beside `a_type`, this is the type of D and not a spelling of `dtype`.
    if heading == "d_type" && has("a_type") {
        return Some("d_type");
    } else if heading == "B" && has("A") {
        return None;
    }
    // hipblaslt-bench numbers its header as `[0]:transA`.
    let heading = heading.rsplit("]:").next().unwrap_or_default();
    let without_unit = heading.split(['(', '[']).next().unwrap_or_default();
    let plain = without_unit.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    COLUMNS.iter().find(|(_, headings)| headings.contains(&&*plain)).map(|(name, _)| *name)
}

impl Table {
    /// The tables of which a row is the header. An empty cell parts those that stand side by side.
    pub fn under(row: &[String]) -> Vec<Self> {
        let is_heading = |cell: &&String| cell.starts_with(|c: char| !c.is_ascii_digit());
        if row.iter().filter(is_heading).count() < SIZES.len() {
            return Vec::new();
        }
        let whole = Self::of(row, 0..usize::MAX);
        if whole.as_ref().is_none_or(|table| table.repeated_column().is_none()) {
            return Vec::from_iter(whole);
        }
        let mut start = 0;
        let parts = row.split(String::is_empty).filter_map(|part| {
            let span = start..start + part.len();
            start = span.end + 1;
            Self::of(row, span)
        });
        let parts: Vec<_> = parts.collect();
        if parts.len() > 1 { parts } else { Vec::from_iter(whole) }
    }

    fn of(row: &[String], span: Range<usize>) -> Option<Self> {
        let headings = within(row, &span).to_vec();
        let is_of_cutlass = cutlass::recognise(&headings);
        let columns: Vec<_> = match is_of_cutlass {
            true => headings.iter().map(|heading| cutlass::column(heading)).collect(),
            false => headings.iter().map(|heading| column(heading, &headings)).collect(),
        };
        let has_sizes = SIZES.iter().all(|size| columns.contains(&Some(size)));
        has_sizes.then_some(Self { span, headings, columns, is_of_cutlass })
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn repeated_column(&self) -> Option<&'static str> {
        let named = || self.columns.iter().flatten().copied();
        named().find(|name| named().filter(|other| other == name).count() > 1)
    }

    pub fn unread_headings(&self) -> Vec<String> {
        let pairs = self.headings.iter().zip(&self.columns);
        let unread = pairs.filter(|(heading, column)| column.is_none() && !heading.is_empty());
        unread.map(|(heading, _)| head(heading, 40)).collect()
    }

    pub fn is_column_major(&self) -> bool {
        LEADING.iter().any(|name| self.columns.contains(&Some(name)))
    }

    fn fields<'a>(&self, row: &'a [String]) -> impl Iterator<Item = (&'static str, &'a String)> {
        let pairs = self.columns.iter().zip(within(row, &self.span));
        pairs
            .filter_map(|(column, cell)| Some((*column.as_ref()?, cell)))
            .filter(|(_, cell)| !cell.is_empty())
    }

    pub fn kind_of(&self, row: &[String]) -> Row {
        let sizes: Vec<_> = self.fields(row).filter(|(name, _)| SIZES.contains(name)).collect();
        let is_word =
            |cell: &str| cell.trim_start_matches(['#', ' ']).starts_with(char::is_alphabetic);
        let is_total = |cell: &String| {
            TOTALS.iter().any(|word| cell.trim_end_matches(':').eq_ignore_ascii_case(word))
        };
        let cells = || within(row, &self.span).iter().filter(|cell| !cell.is_empty());
        if cells().any(is_total) {
            Row::Total
        } else if sizes.len() > 1 && sizes.iter().all(|(_, cell)| is_word(cell)) {
            Row::OtherHeader
        } else if cells().count() < 2 && cells().all(|cell| cells::whole(cell, b',').is_err()) {
            Row::Title
        } else {
            Row::Product
        }
    }

    pub fn call(&self, row: &[String], separator: u8) -> Result<Call, String> {
        if within(row, &self.span).iter().skip(self.columns.len()).any(|cell| !cell.is_empty()) {
            return Err("the row has more cells than the header".into());
        }
        let mut fields = Fields::default();
        self.fields(row).for_each(|(column, cell)| fields.push(column, cell, &[]));
        let whole = |cell| cells::whole(cell, separator);
        let mut size = |name| fields.take(name, whole)?.ok_or(format!("the row has no {name}"));
        let sizes = [size("m")?, size("n")?, size("k")?];
        if self.is_of_cutlass {
            return cutlass::call(sizes, fields);
        }
        let sparsity = fields.take("sparsity", |cell| cells::number(cell.trim_end_matches('%')))?;
        if sparsity.is_some_and(|share| share != 0.0) {
            return Err("sparse products are not supported".into());
        }

        let has_device_types = fields.has_value(amd::DEVICE_TYPES);
        let bias = fields.take("bias", cells::yes)?.unwrap_or(false);
        if !bias {
            fields.skip(&["bias_type"]);
        }
        let dtype = fields.take("dtype", cells::dtype)?.unwrap_or(DType::F32);
        let mut own = |name, usual| fields.take(name, cells::dtype).map(|t| t.unwrap_or(usual));
        let a = own("a_type", dtype)?;
        let b = own("b_type", dtype)?;
        let d = own("d_type", usual_output(a, b))?;
        let c = own("c_type", d)?;
        let bias_type = own("bias_type", d)?;
        let mut gemm = Gemm::new(sizes, [a, b, c, d]);
        (gemm.row_major, gemm.bias_type) = (!self.is_column_major(), bias_type);
        gemm.batch = fields.take("batch", whole)?.unwrap_or(1);
        gemm.alpha = fields.take("alpha", cells::number)?.unwrap_or(1.0);
        gemm.beta = fields.take("beta", cells::number)?.unwrap_or(0.0);
        gemm.epilogue.bias = bias;
        gemm.has_device_types = has_device_types;
        let is_of_hipblaslt = self.headings.iter().any(|heading| heading.starts_with("hipblaslt-"));
        let activation = |cell: &str| match &*cell.to_lowercase() {
            "none" => Ok(ActivationKind::Identity),
            "gelu" if is_of_hipblaslt => Ok(ActivationKind::GeluTanh),
            "swish" => Ok(ActivationKind::Silu),
            name => cells::named(name),
        };
        gemm.epilogue.activation = fields.take("activation", activation)?.unwrap_or_default();
        let compute = |cell| amd::compute(cell).or_else(|_| cells::named(cell).map(Some));
        if let Some(compute) = fields.take("compute", compute)? {
            gemm.set_compute(compute);
        }
        for (which, name) in [(A, "trans_a"), (B, "trans_b")] {
            let read = |cell| transposed(cell).or_else(|_| cells::yes(cell));
            gemm.matrices[which].transposed = fields.take(name, read)?.unwrap_or(false);
        }
        for (matrix, which) in gemm.matrices.iter_mut().zip(A..=D) {
            matrix.ld = fields.take(LEADING[which], whole)?;
            matrix.stride = fields.take(STRIDES[which], whole)?;
        }
        gemm.matrices[D].ld = gemm.matrices[D].ld.or(gemm.matrices[C].ld);

        let mut call = gemm.call()?;
        call.count = fields.take("count", whole)?.unwrap_or(1);
        call.name = fields.text("name")?.map(|name| head(name, 200));
        Ok(call)
    }
}

/// The type that `gemm` gives by itself.
fn usual_output(a: DType, b: DType) -> DType {
    match (a.size(), b.size()) {
        (1, 1) if a.is_float() => DType::F32,
        (1, 1) => DType::I32,
        (1, _) => b,
        _ => a,
    }
}
