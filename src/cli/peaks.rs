//! Measures a device's copy bandwidth and product rates, as checked cases like any others.

use super::progress::Progress;
use super::{Refusal, output};
use crate::api::{Attendance, Loader, Runner};
use crate::record::{CaseRecord, DeviceInfo, Peaks, Status};
use crate::supervisor::Stop;

/// The type and `compute` of each product.
const PRODUCTS: [(&str, &str); 7] = [
    ("f64", "f64"),
    ("f32", "f32"),
    ("f32", "tf32"),
    ("f16", "f32"),
    ("bf16", "f32"),
    ("f8e4m3", "f32"),
    ("i8", "f32"),
];
/// A product is tried at the smallest size, then at the largest that this time allows.
const SIZES: [usize; 4] = [512, 1024, 2048, 4096];
const LONGEST_PRODUCT_US: f64 = 100e3;
/// The copy's source is this many times the cache, within a quarter and a whole GiB.
const COPIED_CACHES: usize = 16;

/// `None` if a signal ended the measurement.
pub fn measure(device: &DeviceInfo, stop: &Stop) -> Result<Option<Peaks>, Refusal> {
    let copied = (COPIED_CACHES * device.cache_bytes).clamp(256 << 20, 1 << 30);
    let copy = format!(
        "vars: {{cache: warm}}\ntensors: {{x: [{}]}}\nsteps: [{{permute: {{x: x, axes: [0]}}, out: y}}]\n",
        copied.min(device.memory_bytes / 8) / size_of::<f32>()
    );
    let small = run(device, PRODUCTS.map(|kind| product(kind, SIZES[0])).into(), stop)?;
    let larger = PRODUCTS.into_iter().zip(&small).filter_map(|(kind, case)| {
        let time_us = time_us(case)?;
        let is_quick =
            |size: &&usize| time_us * (**size / SIZES[0]).pow(3) as f64 <= LONGEST_PRODUCT_US;
        Some(product(kind, *SIZES[1..].iter().rfind(is_quick)?))
    });
    let large = run(device, [copy].into_iter().chain(larger).collect(), stop)?;

    let mut peaks = Peaks::default();
    for case in small.iter().chain(&large) {
        let Some(seconds) = time_us(case).map(|time| time / 1e6) else { continue };
        match &case.steps[0].arithmetic {
            Some(arithmetic) => {
                let best = peaks.flops.entry(arithmetic.clone()).or_default();
                *best = best.max(case.flops as f64 / seconds);
            }
            None => peaks.bandwidth = Some(case.bytes as f64 / seconds),
        }
    }
    Ok((!stop.is_requested()).then_some(peaks))
}

/// b is stored as `[n, k]`, which every library's fastest kernels take. A peak is the best that can
/// be reached, so the cache is warm.
fn product((dtype, compute): (&str, &str), size: usize) -> String {
    format!(
        "vars: {{dtype: {dtype}, compute: {compute}, cache: warm}}\n\
         tensors: {{a: [{size}, {size}], b: [{size}, {size}]}}\n\
         steps: [{{gemm: {{a: a, b: b, trans_b: true}}, out: c}}]\n"
    )
}

fn time_us(case: &CaseRecord) -> Option<f64> {
    case.time_us.as_ref().filter(|_| case.status == Status::Ok).map(|time| time.median)
}

fn run(device: &DeviceInfo, specs: Vec<String>, stop: &Stop) -> Result<Vec<CaseRecord>, Refusal> {
    if stop.is_requested() {
        return Ok(Vec::new());
    }
    let plan = Loader::new().text("peaks.yaml", specs.join("---\n")).load()?;
    let progress = Progress::new(true, true);
    let attendance =
        Attendance { command: Vec::new(), keep_samples: false, stop, observer: &progress };
    let finished = Runner::new().device(&device.id).execute(&plan, attendance);
    progress.clear();
    let cases = finished?.results.cases;
    for case in cases.iter().filter(|case| case.status.is_failure()) {
        let id = &device.id;
        let cause = case.message.as_deref().unwrap_or_default();
        output::warn(format_args!("a peak of {id} is left out: {}: {cause}", case.status));
    }
    Ok(cases)
}
