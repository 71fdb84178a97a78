//! `check` with everything that this build knows: its tools, and the format of evals.

use std::path::PathBuf;

use jineng_authoring::CheckReport;
use jineng_core::Error;
use jineng_skill::TargetDialect;

/// Checks every skill at or below `paths`, each of which is a folder or an archive.
pub fn check(paths: &[PathBuf], target: TargetDialect) -> Result<CheckReport, Error> {
    #[cfg_attr(not(feature = "agent"), allow(unused_mut))]
    let mut report = jineng_authoring::check(paths, target, &crate::runtime::offline_toolkit())?;
    #[cfg(feature = "agent")]
    report.diagnostics.extend(report.skills.iter().filter_map(|entry| jineng_evals::check_cases(&entry.folder)));
    Ok(report)
}
