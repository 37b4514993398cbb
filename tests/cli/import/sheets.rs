//! Tables of shapes.

use super::{fixture, imported, with_input, work};
use crate::support::assert_contains;

const SHAPES: [(u64, u64); 3] =
    [(12, 2 * 8 * 2304 * 768), (1, 2 * 8 * 1024 * 16), (1200, 2 * 16 * 16 * 64)];

#[test]
fn a_sheet_reads_alike_from_any_spreadsheet() {
    let clean = with_input(fixture("shapes.csv"));
    assert_eq!(work(&clean, "input"), SHAPES);
    let german = b"sep=;\r\nShapes, by layer;;\r\n;;\r\n\r\n;Name;M;N (cols);K;Data Type;Trans B;Alpha;Count\r\n\
                   ;qkv;8;2.304;768;BF16;WAHR;1;12\r\n;;;\r\n\
                   ;head, caf\xe9;8,0;1 024;16;float32;FALSCH;0,5;1\r\n\
                   ;attention;16;16;64;half;T;0,125;1.200";
    assert_eq!(imported(&with_input(german), "")["sweep"], imported(&clean, "")["sweep"]);
}

#[test]
fn a_bad_row_and_an_unread_column_are_reported() {
    let folder = with_input(
        "title\r\n\r\nm\tn\tk\tms\r\n2\t3\t4\t0.1\r\n\r\n2\t3.5\t4\t0.1\r\n2\t3\r\n4\t6\t8\tTotal\r\n",
    );
    let report = folder.opseq("import input").exits(0).stderr;
    assert_contains(&report, "input:3: these columns are not read: ms");
    assert_contains(&report, "input:6: left out: `n 3.5`: expected a whole number");
    assert_contains(&report, "input:7: left out: the row has no k");
    assert_contains(&report, "input:8: left out: the row is a total");

    folder.write("sizes.csv", "rows,cols\n2,3\n");
    assert_contains(&folder.opseq("import sizes.csv").exits(2).stderr, "no header row");
}

#[test]
fn a_name_stays_text() {
    let folder = with_input("name,m,n,k\n{{ 7 * 7 }} {% x,1,1,1\nnull,2,2,2\n1e3,3,3,3\n");
    let cases = folder.opseq("expand input --format json").exits(0).cases();
    let names: Vec<_> = cases.iter().map(|case| &case["params"]["call"]["name"]).collect();
    assert_eq!(names, ["{{ 7 * 7 }} {% x", "null", "1e3"]);
}
