//! The project itself: its imports, its manual and its package.

mod architecture;
mod docs;
mod package;
