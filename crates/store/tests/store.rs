//! Tests of the store against a real database.
#![allow(clippy::unwrap_used)]

use jiff::{SignedDuration, Timestamp};
use jineng_net::wait;
use jineng_store::{
    Error, MAX_STORED, Owner, Retention, Revision, RunSelection, RunStanding, Store, StoredAgent, StoredRequest,
    StoredToken, asker_of_token,
};
use serde_json::json;

const KILN: Owner<'_> = Owner { skill: "kiln", origin: "/a" };
const SAME_NAME_OTHER_ORIGIN: Owner<'_> = Owner { skill: "kiln", origin: "/b" };

/// Opens a SQLite store. If `$JINENG_TEST_POSTGRES` is set, it creates a database on that PostgreSQL server or
/// PgBouncer instead.
fn store() -> (tempfile::TempDir, Store) {
    let folder = tempfile::Builder::new().prefix("t").tempdir().unwrap();
    let store = wait(async {
        let Ok(server) = std::env::var("JINENG_TEST_POSTGRES") else {
            return Store::open_file(&folder.path().join("状态 50%+#/state.db")).await;
        };
        let name = folder.path().file_name().unwrap().to_string_lossy().to_lowercase();
        let create = sqlx::raw_sql(sqlx::AssertSqlSafe(format!("CREATE DATABASE {name}")));
        let options = server.parse::<sqlx::postgres::PgConnectOptions>()?.extra_float_digits(None);
        create.execute(&sqlx::PgPool::connect_with(options).await?).await?;
        Store::connect(&format!("{server}/{name}")).await
    });
    (folder, store.unwrap())
}

#[test]
fn a_busy_skill_displaces_only_its_own_runs_and_old_runs_expire() {
    let (_folder, store) = store();
    let now = Timestamp::now();
    let record = |skill, at, label| {
        wait(store.record(
            Owner { skill, ..KILN },
            at,
            &json!(label),
            RunStanding::Succeeded,
            Retention { runs: 2, days: 1 },
        ))
        .unwrap()
    };
    record("quiet", now - SignedDuration::from_hours(25), "stale");
    record("quiet", now, "q");
    wait(store.record(
        Owner { skill: "busy", ..SAME_NAME_OTHER_ORIGIN },
        now,
        &json!("n"),
        RunStanding::Succeeded,
        Retention { runs: 2, days: 1 },
    ))
    .unwrap();
    for label in ["1", "2", "3"] {
        record("busy", now, label);
    }
    let kept: Vec<_> = wait(store.runs_before(RunSelection::default(), i64::MAX, 10))
        .unwrap()
        .into_iter()
        .map(|run| run.record)
        .collect();
    assert_eq!(kept, ["3", "2", "n", "q"]);
}

#[test]
fn successes_never_displace_a_failure_and_runs_are_selected_by_result_and_time() {
    let (_folder, store) = store();
    let (now, keep) = (Timestamp::now(), Retention { runs: 2, days: 9 });
    let hours_ago = |hours| now - SignedDuration::from_hours(hours);
    for (hours, standing) in [
        (5, RunStanding::Failed),
        (4, RunStanding::Succeeded),
        (3, RunStanding::Succeeded),
        (2, RunStanding::Succeeded),
    ] {
        let id = wait(store.record(KILN, hours_ago(hours), &json!(0), RunStanding::Unfinished, keep)).unwrap();
        wait(store.amend(id, &json!(hours), standing, keep)).unwrap();
    }
    let read =
        |only| Vec::from_iter(wait(store.runs_before(only, i64::MAX, 9)).unwrap().into_iter().map(|run| run.record));
    let all = RunSelection::default();
    assert_eq!(read(all), [2, 3, 5]);
    assert_eq!(read(RunSelection { ok: Some(false), skill: Some("kiln"), ..all }), [5]);
    assert_eq!(read(RunSelection { since: Some(hours_ago(3)), until: Some(hours_ago(2)), ..all }), [3]);
}

#[test]
fn a_paused_schedule_runs_only_when_it_is_asked_to() {
    let (_folder, store) = store();
    let due = Timestamp::from_second(1).unwrap();
    let id = wait(store.add_schedule(&json!({}), due)).unwrap();
    wait(store.pause(id)).unwrap();
    assert!(
        wait(store.schedules(true)).unwrap().is_empty()
            && !wait(store.claim(id, due, None, "a", Timestamp::MAX)).unwrap()
    );
    wait(store.request_run(id)).unwrap();
    assert_eq!(["a", "b"].map(|lease| wait(store.claim_requested(id, lease, Timestamp::MAX)).unwrap()), [true, false]);
    wait(store.set_plan(id, &json!(1), None)).unwrap();
    assert_eq!(wait(store.schedules(false)).unwrap()[0].next_at, Some(due));
    wait(store.resume(id, None)).unwrap();
    let resumed = wait(store.schedules(false)).unwrap().remove(0);
    assert_eq!((resumed.is_paused, resumed.next_at, resumed.plan), (false, None, json!(1)));
}

#[test]
fn values_belong_to_one_origin_and_are_bounded() {
    let (_folder, store) = store();
    wait(store.set(KILN, "温度", "1")).unwrap();
    wait(store.set(KILN, "温度", "2")).unwrap();
    assert!(matches!(wait(store.set(KILN, "温度", &"x".repeat(MAX_STORED as usize))), Err(Error::Full)));
    assert_eq!(wait(store.get(KILN, "温度")).unwrap().as_deref(), Some("2"));
    assert_eq!(wait(store.get(SAME_NAME_OTHER_ORIGIN, "温度")).unwrap(), None);
}

#[test]
fn a_value_is_swapped_only_if_it_is_still_the_expected_one() {
    let (_folder, store) = store();
    let swap = |old, new| wait(store.swap(KILN, "温度", old, new)).unwrap();
    let first = [(Some("0"), Some("1")), (None, Some("1")), (None, Some("2"))];
    let then = [(Some("2"), Some("3")), (Some("1"), Some("3")), (Some("1"), None)];
    assert_eq!([first, then].map(|steps| steps.map(|(old, new)| swap(old, new))), [[false, true, false]; 2]);
    assert_eq!(wait(store.get(KILN, "温度")).unwrap().as_deref(), Some("3"));
    assert!(swap(Some("3"), None));
    assert_eq!(wait(store.get(KILN, "温度")).unwrap(), None);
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

#[test]
fn an_upload_keeps_its_revisions_and_origin_and_deleting_it_revokes_its_grants() {
    let (_folder, store) = store();
    let upload = |digest: &str, origin| {
        let revision = Revision {
            digest: digest.into(),
            description: "窑\0".into(),
            category: Some("c".into()),
            metadata: json!({"a": 1}),
            ..Revision::default()
        };
        wait(store.upload(&[("kiln".into(), revision, vec![0, 255])], origin, false)).unwrap().unwrap()[0]
    };
    assert_eq!([upload("a", "/a"), upload("b", "other"), upload("b", "other")], [1, 2, 2]);
    assert!(wait(store.use_revision("kiln", 1)).unwrap() && !wait(store.use_revision("kiln", 9)).unwrap());
    let current = wait(store.uploads()).unwrap().remove(0);
    let kept = wait(store.revisions("kiln")).unwrap().remove(1);
    assert_eq!(
        (&*current.origin, &*current.digest, kept.current, kept.version, kept.category.as_deref()),
        ("/a", "a", true, None, Some("c"))
    );
    assert_eq!(wait(store.archive("b")).unwrap(), Some(("kiln".into(), vec![0, 255])));
    let publish = |digest: usize, is_immutable: bool| {
        let revision = Revision { digest: digest.to_string(), version: Some("1.0".into()), ..Revision::default() };
        wait(store.upload(&[("kiln".into(), revision, vec![1])], "/a", is_immutable)).unwrap()
    };
    assert!((0..25).all(|digest| publish(digest, false).is_ok()) && publish(25, true) == Err(0));
    let versions = wait(store.versions()).unwrap();
    assert_eq!((versions.len(), &*versions[0].2), (21, "0"));
    for owner in [KILN, SAME_NAME_OTHER_ORIGIN] {
        wait(store.grant(owner, &["network".into()])).unwrap();
    }
    wait(store.delete_uploads(&["kiln".into()], &[])).unwrap();
    assert_eq!(wait(store.uploads()).unwrap(), []);
    assert_eq!(Vec::from_iter(wait(store.grants(None)).unwrap().into_iter().map(|grant| grant.origin)), ["/b"]);
}

#[test]
fn deleting_an_agent_deletes_its_tokens_and_increases_the_generation() {
    let (_folder, store) = store();
    let token = |name: &str, agent: Option<&str>| StoredToken {
        hash: name.into(),
        name: name.into(),
        scope: "read".into(),
        agent: agent.map(Into::into),
        created_at: Timestamp::UNIX_EPOCH,
    };
    wait(store.set_agent("a", &StoredAgent::default())).unwrap();
    assert_eq!(
        [token("x", Some("a")), token("y", None), token("y", None)].map(|token| wait(store.add_token(&token)).unwrap()),
        [true, true, false]
    );
    let before = wait(store.generation()).unwrap();
    assert!(wait(store.delete_agent("a")).unwrap() && wait(store.generation()).unwrap() > before);
    assert_eq!(wait(store.tokens()).unwrap(), [token("y", None)]);
}

#[test]
fn a_due_run_is_claimed_once_and_never_while_the_previous_run_holds_its_lease() {
    let (_folder, store) = store();
    let [first, second] = [1, 2].map(|second| Timestamp::from_second(second).unwrap());
    let id = wait(store.add_schedule(&json!({}), first)).unwrap();
    let until = Timestamp::MAX;
    let claim = |due, next| wait(store.claim(id, due, next, "lease", until)).unwrap();
    let claims = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| claim(first, Some(second)))).map(|thread| thread.join().unwrap())
    });
    assert_eq!((claims.iter().filter(|won| **won).count(), claim(second, None)), (1, false));
    wait(store.release(id, "lease", Some("why"))).unwrap();
    assert!(claim(second, None) && wait(store.schedules(true)).unwrap().is_empty());
    assert_eq!(wait(store.schedules(false)).unwrap()[0].last_error.as_deref(), Some("why"));
}

fn request(text: &str, skill: &str, is_weak: bool) -> StoredRequest {
    StoredRequest { text: text.into(), skill: skill.into(), is_weak, asked_at: Timestamp::now() }
}

#[test]
fn requests_are_bounded_and_weak_evidence_never_replaces_strong_evidence() {
    let (_folder, store) = store();
    let kept =
        || Vec::from_iter(wait(store.requests("ann")).unwrap().into_iter().map(|r| (r.text, r.skill, r.is_weak)));
    for (skill, is_weak) in [("", false), ("kiln", true), ("kiln", false), ("kiln", true), ("", false)] {
        wait(store.keep_requests("ann", &[request("烧窑", skill, is_weak)])).unwrap();
    }
    assert_eq!(kept(), [("烧窑".into(), "kiln".into(), false)]);
    let old = StoredRequest {
        asked_at: Timestamp::now() - SignedDuration::from_hours(181 * 24),
        ..request("old", "a", false)
    };
    let many = (0..60).map(|number| request(&number.to_string(), "kiln", false));
    wait(store.keep_requests("ann", &Vec::from_iter(many.chain([old])))).unwrap();
    assert_eq!((kept().len(), &*kept()[0].0, &*kept()[49].0), (50, "59", "10"));
    assert_eq!(wait(store.request_stamps()).unwrap()["ann"].0, 50);
    assert_eq!((wait(store.forget_requests()).unwrap(), kept().len()), (50, 0));
}

#[test]
fn deleting_a_token_or_its_agent_deletes_the_tokens_requests() {
    let (_folder, store) = store();
    for (name, agent) in [("x", Some("a".to_owned())), ("y", None), ("z", None)] {
        let token = StoredToken {
            hash: name.into(),
            name: name.into(),
            scope: "read".into(),
            agent,
            created_at: Timestamp::now(),
        };
        wait(store.add_token(&token)).unwrap();
        wait(store.keep_requests(&asker_of_token(name), &[request("fire it", "kiln", true)])).unwrap();
    }
    wait(store.delete_agent("a")).unwrap();
    wait(store.delete_token("y")).unwrap();
    assert_eq!(Vec::from_iter(wait(store.request_stamps()).unwrap().into_keys()), ["token:z"]);
}

#[test]
fn a_load_that_is_reported_twice_counts_once_and_the_last_is_never_dropped() {
    let (_folder, store) = store();
    let now = Timestamp::now();
    let days_ago = |days: i64| now - SignedDuration::from_hours(24 * days);
    wait(store.count_use("kiln", "talk")).unwrap();
    let report = || wait(store.count_missing_uses("kiln", "talk", &[days_ago(3), now])).unwrap();
    assert_eq!([report(), report()], [1, 0]);
    wait(store.count_missing_uses("rota", "old", &[days_ago(500), days_ago(400)])).unwrap();
    wait(store.count_use("kiln", "")).unwrap();
    let count = |skill: &str, since| wait(store.uses(since)).unwrap()[skill].count;
    assert_eq!([count("kiln", days_ago(9)), count("kiln", days_ago(1)), count("rota", days_ago(999))], [3, 2, 1]);
}
