//! Saves a chart in the skill's output folder.

use std::sync::Arc;

use jineng_action::{CallContext, Fault, Permission};
use serde_json::{Value, json};

use super::data::{Chart, ChartArguments};
use super::draw;
use crate::output_file::save_output;
use crate::storage::StorageBackend;
use crate::typed::TypedTool;

pub(crate) struct ChartTool(pub Arc<dyn StorageBackend>);

impl TypedTool for ChartTool {
    type Arguments = ChartArguments;
    const NAME: &'static str = "chart_generate";
    const DESCRIPTION: &'static str = "Draws a chart as SVG in the skill's output folder. Gives output_path.";
    const PERMISSION: Permission = Permission::Storage;

    fn call(&self, arguments: ChartArguments, context: &CallContext) -> Result<Value, Fault> {
        let svg = draw::svg(&Chart::new(arguments)?)
            .map_err(|error| Fault::failed(format!("the chart cannot be drawn: {error}"), ""))?;
        Ok(json!({"output_path": save_output(&*self.0, context, "chart", "svg", svg.as_bytes())?}))
    }
}
