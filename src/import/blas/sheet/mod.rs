//! A table of product sizes, as a spreadsheet saves it.

mod cells;

use super::{A, B, D, Gemm, LEADING, STRIDES, amd};
use crate::import::call::Call;
use crate::import::fields::Fields;
use crate::import::remarks::Place;
use crate::import::workload::Workload;
use crate::spec::{Diagnostic, SpecText, head};
use crate::tensor::DType;

/// How far down the header is looked for.
const TITLE_ROWS: usize = 100;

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
    ("lda", &["lda"]),
    ("ldb", &["ldb"]),
    ("ldc", &["ldc"]),
    ("ldd", &["ldd"]),
    ("stride_a", &["stridea"]),
    ("stride_b", &["strideb"]),
    ("stride_c", &["stridec"]),
    ("stride_d", &["strided"]),
];

struct Header {
    separator: u8,
    /// Its place among the rows that are not empty.
    row: usize,
    columns: Vec<Option<&'static str>>,
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    // Rows of any length, read from text in memory, cannot fail.
    reader.from_reader(text.as_bytes()).into_records().map_while(Result::ok)
}

fn columns(row: &csv::StringRecord) -> Vec<Option<&'static str>> {
    let has_a_type = row.iter().any(|heading| heading == "a_type");
    let column = |heading: &str| {
        // Beside `a_type`, this is the type of D and not a spelling of `dtype`.
        if has_a_type && heading == "d_type" {
            return Some("d_type");
        }
        let without_unit = heading.split(['(', '[']).next().unwrap_or_default();
        let plain = without_unit.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        COLUMNS.iter().find(|(_, headings)| headings.contains(&&*plain)).map(|(name, _)| *name)
    };
    row.iter().map(column).collect()
}

fn header(text: &str) -> Option<Header> {
    let top = &text[..text.floor_char_boundary(1 << 16)];
    b",;\t| ".iter().find_map(|&separator| {
        rows(top, separator).take(TITLE_ROWS).enumerate().find_map(|(row, cells)| {
            let columns = columns(&cells);
            let has_sizes = ["m", "n", "k"].iter().all(|size| columns.contains(&Some(size)));
            // Spaces separate the words of a title or a comment too.
            let is_prose = separator == b' ' && columns.contains(&None);
            (has_sizes && !is_prose).then_some(Header { separator, row, columns })
        })
    })
}

pub fn recognise(text: &str) -> bool {
    header(text).is_some()
}

pub fn read(source: &SpecText, workload: &mut Workload) -> Result<(), Diagnostic> {
    let path = source.path.display();
    let header = header(&source.text).ok_or_else(|| {
        let cause = format!("{path} has no header row with the columns m, n and k");
        Diagnostic::new(cause, "add a row such as `m,n,k` above the sizes")
    })?;
    let file = workload.file(&source.path);
    let mut rows = rows(&source.text, header.separator).skip(header.row);
    let headings = rows.next().unwrap_or_default();
    let named = header.columns.iter().flatten();
    if let Some(twice) = named.clone().find(|name| named.clone().filter(|n| n == name).count() > 1)
    {
        let cause = format!("{path} has two columns for `{twice}`");
        return Err(Diagnostic::new(cause, "remove or rename one of them"));
    }
    let unread = headings.iter().zip(&header.columns).filter(|(h, c)| c.is_none() && !h.is_empty());
    let unread: Vec<String> = unread.map(|(heading, _)| head(heading, 40)).collect();
    let place = |row: &csv::StringRecord| Place { file, line: line_of(row, &source.text) };
    if !unread.is_empty() {
        workload
            .note(format!("these columns are not read: {}", unread.join(", ")), place(&headings));
    }
    if header.is_column_major() {
        let note = "the table has leading dimensions, so its matrices are column-major, as in BLAS";
        workload.note(note.into(), place(&headings));
    }
    for row in rows.filter(|row| row.iter().any(|cell| !cell.is_empty()) && *row != headings) {
        workload.add(header.call(&row).map(|call| vec![call]), place(&row))?;
    }
    Ok(())
}

/// The reader places a row at the empty lines before it.
fn line_of(row: &csv::StringRecord, text: &str) -> u64 {
    row.position().map_or(0, |position| {
        let from_there = text.as_bytes().iter().skip(position.byte() as usize);
        position.line() + from_there.take_while(|byte| **byte == b'\n').count() as u64
    })
}

impl Header {
    fn is_column_major(&self) -> bool {
        LEADING.iter().any(|name| self.columns.contains(&Some(name)))
    }

    fn call(&self, row: &csv::StringRecord) -> Result<Call, String> {
        if row.iter().skip(self.columns.len()).any(|cell| !cell.is_empty()) {
            return Err("the row has more cells than the header".into());
        }
        if row.iter().any(|cell| {
            TOTALS.iter().any(|word| cell.trim_end_matches(':').eq_ignore_ascii_case(word))
        }) {
            return Err("the row is a total, not a product".into());
        }
        let mut fields = Fields::default();
        for (column, cell) in self.columns.iter().zip(row).filter(|(_, cell)| !cell.is_empty()) {
            column.inspect(|column| fields.push(column, cell, &[]));
        }
        let whole = |cell| cells::whole(cell, self.separator);
        let mut size = |name| fields.take(name, whole)?.ok_or(format!("the row has no {name}"));
        let sizes = [size("m")?, size("n")?, size("k")?];

        let dtype = fields.take("dtype", cells::dtype)?.unwrap_or(DType::F32);
        let mut own = |name, usual| fields.take(name, cells::dtype).map(|t| t.unwrap_or(usual));
        let (a, b) = (own("a_type", dtype)?, own("b_type", dtype)?);
        let d = own("d_type", usual_output(a, b))?;
        let (c, bias_type) = (own("c_type", d)?, own("bias_type", d)?);
        let mut gemm = Gemm::new(sizes, [a, b, c, d]);
        (gemm.row_major, gemm.bias_type) = (!self.is_column_major(), bias_type);
        gemm.batch = fields.take("batch", whole)?.unwrap_or(1);
        gemm.alpha = fields.take("alpha", cells::number)?.unwrap_or(1.0);
        gemm.beta = fields.take("beta", cells::number)?.unwrap_or(0.0);
        gemm.epilogue.bias = fields.take("bias", cells::yes)?.unwrap_or(false);
        let activation =
            |cell: &str| cells::named(&cell.to_lowercase().replace("none", "identity"));
        gemm.epilogue.activation = fields.take("activation", activation)?.unwrap_or_default();
        let compute = |cell| amd::compute(cell).or_else(|_| cells::named(cell).map(Some));
        if let Some(compute) = fields.take("compute", compute)? {
            gemm.set_compute(compute);
        }
        for (which, name) in [(A, "trans_a"), (B, "trans_b")] {
            let transposed = |cell| super::transposed(cell).or_else(|_| cells::yes(cell));
            gemm.matrices[which].transposed = fields.take(name, transposed)?.unwrap_or(false);
        }
        for (matrix, which) in gemm.matrices.iter_mut().zip(A..=D) {
            matrix.ld = fields.take(LEADING[which], whole)?;
            matrix.stride = fields.take(STRIDES[which], whole)?;
        }
        gemm.matrices[D].ld = gemm.matrices[D].ld.or(gemm.matrices[super::C].ld);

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
