//! Installs Node packages with npm.

use jineng_library::find_program;
use jineng_sandbox::Interpreter;

use super::index::{Credentials, IndexSettings};
use super::step::{StepRunner, installer_failed, is_missing_package, make_executable};
use crate::error::Error;
use crate::requirement::Requirement;

pub(super) fn install(
    runner: &StepRunner<'_>,
    wanted: &[&Requirement],
    not_found: &mut Vec<String>,
) -> Result<Interpreter, Error> {
    let beside_node = Some(runner.interpreter.program.with_file_name("npm")).filter(|npm| cfg!(unix) && npm.is_file());
    let npm = beside_node.or_else(|| find_program("npm"));
    let npm = npm.ok_or_else(|| Error::new("`npm` is not on PATH", "install it, or `--skip` the Node packages"))?;
    let run = |command: &[&str], packages: &[&Requirement], index: &IndexSettings| {
        let common = ["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error", "--prefix"];
        let mut arguments = Vec::from_iter(command.iter().chain(&common).map(ToString::to_string));
        arguments.push(runner.folder.to_string_lossy().into());
        arguments.extend(packages.iter().map(|package| package.spec.clone()));
        runner.run(&npm, arguments, Some(index))
    };
    // npm builds a dependency that comes from git even with `--ignore-scripts`, so it is given no git.
    // A package's address, which the lock file would record, may contain the user's password.
    let install = ["install", "--ignore-scripts", "--git=false", "--omit-lockfile-registry-resolved"];
    let index = IndexSettings::node(Credentials::Included)?;
    let mut packages = wanted.to_vec();

    (runner.control.progress)("installing Node packages");
    let mut result = run(&install, &packages, &index)?;
    if result.as_ref().is_err_and(|output| is_missing_package(output)) {
        let dry_run = [&install[..], &["--dry-run"]].concat();
        runner.drop_wrong_guesses(&mut packages, not_found, &|guess| run(&dry_run, &[guess], &index))?;
        if packages.len() < wanted.len() {
            result = run(&install, &packages, &index)?;
        }
    }
    result.map_err(|output| installer_failed(&output))?;

    let modules = runner.folder.join("node_modules");
    make_executable(&modules.join(".bin"), runner.folder);
    if runner.is_confined {
        (runner.control.progress)("running the Node packages' build steps");
        run(&["rebuild"], &[], &IndexSettings::node(Credentials::Removed)?)?
            .map_err(|output| installer_failed(&output))?;
    }
    Ok(Interpreter { package_folders: vec![modules], ..runner.interpreter.clone() })
}
