//! The store, on a real database.
#![allow(clippy::unwrap_used)]

use jiff::{SignedDuration, Timestamp};
use jineng_net::wait;
use jineng_store::{Error, MAX_STORED, Owner, Retention, Store};
use serde_json::json;

const KILN: Owner<'_> = Owner { skill: "kiln", origin: "/a" };
const NAMESAKE: Owner<'_> = Owner { skill: "kiln", origin: "/b" };

fn store() -> (tempfile::TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = wait(Store::open_file(&folder.path().join("状态 50%+#/state.db"))).unwrap();
    (folder, store)
}

#[test]
fn a_busy_skill_pushes_out_only_its_own_runs_and_old_runs_expire() {
    let ((_folder, store), now) = (store(), Timestamp::now());
    let record = |skill, at, label| {
        wait(store.record(Owner { skill, ..KILN }, at, &json!(label), Retention { runs: 2, days: 1 })).unwrap()
    };
    record("quiet", now - SignedDuration::from_hours(25), "stale");
    record("quiet", now, "q");
    for label in ["1", "2", "3"] {
        record("busy", now, label);
    }
    let kept: Vec<_> = wait(store.runs(None, 10)).unwrap().into_iter().map(|run| run.record).collect();
    assert_eq!(kept, ["3", "2", "q"]);
}

#[test]
fn values_belong_to_one_origin_and_are_bounded() {
    let (_folder, store) = store();
    wait(store.set(KILN, "温度", "1")).unwrap();
    wait(store.set(KILN, "温度", "2")).unwrap();
    assert!(matches!(wait(store.set(KILN, "温度", &"x".repeat(MAX_STORED as usize))), Err(Error::Full)));
    assert_eq!(wait(store.get(KILN, "温度")).unwrap().as_deref(), Some("2"));
    assert_eq!(wait(store.get(NAMESAKE, "温度")).unwrap(), None);
}

#[test]
fn a_database_from_a_newer_version_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.db");
    wait(async {
        drop(Store::open_file(&path).await.unwrap());
        let pool = sqlx::AnyPool::connect(&format!("sqlite:{}", path.display())).await.unwrap();
        let newer = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) VALUES (99, '', true, x'00', 0)";
        sqlx::query(newer).execute(&pool).await.unwrap();
        assert!(matches!(Store::open_file(&path).await, Err(Error::TooNew(99))));
    });
}
