//! The shared Rhai engine: the standard package, minus the parts that reach outside the script or fail silently.

use std::any::TypeId;
use std::sync::LazyLock;

use rhai::packages::{Package, StandardPackage};
use rhai::{Array, Dynamic, Engine, FLOAT, INT, ImmutableString, Map, NativeCallContext, OptimizationLevel};

use super::frame::{Frame, RhaiResult};
use super::{error_checks, host, library};

pub(super) static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    // A raw engine has no module resolver and prints nowhere.
    let mut engine = Engine::new_raw();
    StandardPackage::new().register_into_engine(&mut engine);
    engine.disable_symbol("eval").set_max_call_levels(64).set_max_expr_depths(128, 128);
    // Fast operators and the optimiser would each evaluate a comparison without using the overloads below.
    engine.set_fast_operators(false).set_optimization_level(OptimizationLevel::None);
    engine.on_progress(|operations| Frame::must_stop(operations).then_some(Dynamic::UNIT));
    host::register(&mut engine);
    error_checks::register(&mut engine);
    library::register(&mut engine);
    super::report::register(&mut engine);
    register_comparisons(&mut engine);
    engine
});

/// Makes it an error to order values of unrelated types. In plain Rhai, `() < -3.0` and `"-5.2" < -3.0` are false, so a
/// price monitor whose quote failed would stay quiet.
fn register_comparisons(engine: &mut Engine) {
    let unit = TypeId::of::<()>();
    let text = TypeId::of::<ImmutableString>();
    let others = [unit, text, TypeId::of::<bool>(), TypeId::of::<Map>(), TypeId::of::<Array>()];
    let with_numbers = [TypeId::of::<INT>(), TypeId::of::<FLOAT>()].map(|number| others.map(|other| [number, other]));
    let unordered = with_numbers.into_iter().flatten().chain([[unit, unit], [unit, text]]);
    for types in unordered.flat_map(|[a, b]| [[a, b], [b, a]]) {
        for operator in ["<", "<=", ">", ">="] {
            engine.register_raw_fn(operator, types, refuse_to_order);
        }
    }
    // `ctx["symbol"] == ""` is how scripts ask whether an argument is missing.
    engine.register_fn("==", |(): (), text: &str| text.is_empty());
    engine.register_fn("==", |text: &str, (): ()| text.is_empty());
    engine.register_fn("!=", |(): (), text: &str| !text.is_empty());
    engine.register_fn("!=", |text: &str, (): ()| !text.is_empty());
}

fn refuse_to_order(_: NativeCallContext<'_>, operands: &mut [&mut Dynamic]) -> RhaiResult<bool> {
    let kind = |value: &Dynamic| match value.type_name() {
        "()" => "a missing value",
        "string" => "text",
        "i64" | "f64" => "a number",
        other => other,
    };
    Err(format!("{} cannot be compared with {}", kind(operands[0]), kind(operands[1])).into())
}
