//! What a report may assume of the place where it is shown.

use std::io::IsTerminal;

#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// Whether each step gets a row.
    pub steps: bool,
    pub colour: bool,
    /// In columns.
    pub width: usize,
}

const PIPED_WIDTH: usize = 100;
const LEAST_WIDTH: usize = 60;

impl Style {
    /// For text that may go anywhere.
    pub const PLAIN: Self = Self { steps: false, colour: false, width: PIPED_WIDTH };

    /// The style that suits standard output.
    pub fn for_stdout(steps: bool) -> Self {
        let terminal = std::io::stdout().is_terminal();
        let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|value| value == "dumb");
        let columns = comfy_table::Table::new().width().filter(|&columns| terminal && columns > 0);
        Self {
            steps,
            colour: terminal && !refused,
            width: columns.map_or(PIPED_WIDTH, usize::from).max(LEAST_WIDTH),
        }
    }
}
