//! benchdnn's batch files.

use super::{fixture, with_input, work};
use crate::support::{Folder, assert_contains};

#[test]
fn options_persist_and_their_lists_multiply_out() {
    let (up, batched, fc) = ((3, 2 * 4 * 6 * 10), (1, 2 * 2 * 4 * 6 * 5), (1, 2 * 3 * 16 * 7));
    let folder = with_input(fixture("matmul.txt"));
    assert_eq!(work(&folder, "input"), [up, up, up, up, batched, fc, fc, fc]);
}

#[test]
fn nested_files_start_from_the_options_so_far() {
    let folder = Folder::new();
    folder.write("ip/set", "--mb=5 --match=.*keep.*\n--batch=shapes\n--reset --batch=shapes\n");
    folder.write("ip/shapes", "ic3oc4n\"keep*2\"\nic3oc7n\"other\"\n");
    assert_eq!(work(&folder, "ip/set"), [(2, 120), (2, 48), (1, 84)]);

    folder.write("ip/shapes", "ic3oc4\n--batch=set\n");
    assert_contains(
        &folder.opseq("import ip/set").exits(2).stderr,
        "ip/shapes:2: `set` includes itself",
    );
    folder.write("ip/shapes", "--batch=gone\n");
    assert_contains(
        &folder.opseq("import ip/set").exits(2).stderr,
        "ip/shapes:1: `gone` is not found",
    );
}

#[test]
fn a_bare_shape_takes_its_driver_from_its_folder_or_asks_for_one() {
    let folder = with_input("4x8\n");
    assert_contains(&folder.opseq("import input").exits(2).stderr, "--lnorm or --softmax");
    folder.write("softmax/shapes", "4x8\n");
    assert_contains(&folder.opseq("import softmax/shapes").exits(0).stdout, "- softmax:");
}
