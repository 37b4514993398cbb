//! Finds the faster type for a product, through opseq as a library: `cargo run --example library`.

use opseq::{Loader, Runner, Status};

const SPEC: &str = "
tensors: {a: [size, size], b: [size, size]}
steps: [{gemm: {a: a, b: b}, out: c}]
";

fn main() -> Result<(), opseq::Error> {
    opseq::serve_if_worker();

    let loader = Loader::new().text("product.yaml", SPEC);
    let plan = loader.set("size", "128").set("dtype", "f32,f64").load()?;
    for case in plan.cases() {
        let case = case?;
        println!("{:?}: {} FLOPs", case.params().collect::<Vec<_>>(), case.flops());
    }

    let results = Runner::new().device("cpu").run(&plan)?;
    println!("{results}");

    let right = results.cases().filter(|case| case.status() == Status::Ok);
    let times = right.filter_map(|case| Some((case.median_us()?, case.param("dtype")?)));
    if let Some((time, dtype)) = times.min_by(|a, b| a.0.total_cmp(&b.0)) {
        println!("The faster is {dtype}, at {time:.1} µs.");
    }
    Ok(())
}
