//! The `chart_generate` tool. `data` validates the arguments, `draw` turns them into SVG, and `tool` saves the file.
//!
//! Labels are stored in the SVG as text, so they can be in any language for which the viewer has a font.

mod data;
mod draw;
pub(crate) mod tool;
