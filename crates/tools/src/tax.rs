//! The `crypto_tax` tool: it reads the exports from the workspace, and saves the list of disposals.

use std::sync::Arc;

use jineng_action::{CallContext, Fault, Permission};
use jineng_markets::tax::{self, ExportContent, ExportFile, LotMethod, TaxOptions};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::files::{decode_text, is_workbook, workbook_rows};
use crate::output_file::save_output;
use crate::storage::StorageBackend;
use crate::typed::TypedTool;
use crate::workspace::Workspace;

/// How many disposals the result lists. The saved file has them all.
const MAX_LISTED: usize = 50;

pub(crate) struct TaxTool(pub Arc<Workspace>, pub Arc<dyn StorageBackend>);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct TaxArguments {
    /// The exports in the workspace, which must cover each account's whole history.
    #[schemars(length(min = 1, max = 100))]
    paths: Vec<String>,
    method: Option<LotMethod>,
    #[schemars(range(min = 2009, max = 2099))]
    year: Option<i16>,
    /// A CSV file of date, asset and price_usd.
    prices: Option<String>,
    /// Count USDT, USDC and the like as dollars.
    #[serde(default)]
    stablecoins_at_par: bool,
}

impl TypedTool for TaxTool {
    type Arguments = TaxArguments;
    const NAME: &'static str = "crypto_tax";
    const DESCRIPTION: &'static str = "Works out capital gains and income by US rules from Coinbase, Binance and Kraken exports. \
        Gives years, disposals, warnings and complete. With the storage permission it also saves disposals_file and missing_prices_file.";
    const PERMISSION: Permission = Permission::FsRead;
    const READ_ONLY: bool = true;

    fn call(&self, arguments: TaxArguments, context: &CallContext) -> Result<Value, Fault> {
        let files = arguments.paths.iter().map(|path| self.read(path)).collect::<Result<Vec<_>, _>>()?;
        let prices = arguments.prices.as_deref().map(|path| self.read(path)).transpose()?;
        let TaxArguments { method, year, stablecoins_at_par, .. } = arguments;
        let report = tax::report(
            &files,
            &TaxOptions { method: method.unwrap_or_default(), year, stablecoins_at_par, prices: prices.as_ref() },
        )?;
        let mut result = report.to_json(MAX_LISTED);
        if context.holds(&Permission::Storage.into())? && !context.actor().read_only {
            for (name, csv) in [("missing_prices", report.missing_prices_csv()), ("disposals", report.disposals_csv())]
            {
                if let Some(bytes) = csv {
                    result[format!("{name}_file")] = save_output(&*self.1, context, name, "csv", &bytes)?.into();
                }
            }
        }
        Ok(result)
    }
}

impl TaxTool {
    fn read(&self, path: &str) -> Result<ExportFile, Fault> {
        if path.to_lowercase().ends_with(".zip") {
            return Err(Fault::invalid(format!("`{path}` is an archive"), "unpack it, and give the CSV file inside"));
        }
        let bytes = self.0.read(path)?;
        let content = match is_workbook(path) {
            true => ExportContent::Rows(workbook_rows(path, bytes)?.into_iter().map(|row| row.cells).collect()),
            false => ExportContent::Text(decode_text(path, &bytes, "use the file as it was downloaded")?),
        };
        Ok(ExportFile { name: path.into(), content })
    }
}
