//! Saves a chart in the skill's output folder.

use std::sync::Arc;
use std::{fs, io};

use jineng_action::{CallContext, Fault, Permission};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::data::{Chart, ChartArguments};
use super::draw;
use crate::storage::StorageBackend;
use crate::typed::TypedTool;

/// How many charts are saved for each skill. Older ones are deleted.
const MAX_SAVED_CHARTS: usize = 500;

pub(crate) struct ChartTool(pub Arc<dyn StorageBackend>);

impl TypedTool for ChartTool {
    type Arguments = ChartArguments;
    const NAME: &'static str = "chart_generate";
    const DESCRIPTION: &'static str = "Draws a chart as SVG in the skill's output folder. Gives output_path.";
    const PERMISSION: Permission = Permission::Storage;

    fn call(&self, arguments: ChartArguments, context: &CallContext) -> Result<Value, Fault> {
        let svg = draw::svg(&Chart::new(arguments)?)
            .map_err(|error| Fault::failed(format!("the chart cannot be drawn: {error}"), ""))?;
        let folder = self.0.output_folder(context.actor());
        let name = hex::encode(&Sha256::digest(&svg)[..6]);
        let path = folder.join(format!("chart-{name}.svg"));
        let save = || -> io::Result<()> {
            fs::create_dir_all(&folder)?;
            fs::write(&path, &svg)?;
            let mut charts: Vec<_> = fs::read_dir(&folder)?
                .flatten()
                .filter(|file| file.file_name().to_string_lossy().starts_with("chart-"))
                .collect();
            charts.sort_by_cached_key(|file| std::cmp::Reverse(file.metadata().and_then(|data| data.modified()).ok()));
            charts.iter().skip(MAX_SAVED_CHARTS).for_each(|old| drop(fs::remove_file(old.path())));
            Ok(())
        };
        save().map_err(|error| {
            Fault::failed(format!("the chart cannot be saved in {}: {error}", folder.display()), "")
        })?;
        context.record_file(&path);
        Ok(json!({"output_path": path.to_string_lossy()}))
    }
}
