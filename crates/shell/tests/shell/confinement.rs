use crate::Folder;

#[cfg(unix)]
#[test]
fn nothing_outside_or_hidden_is_read_by_any_command() {
    let folder = Folder::with(&[("../outside", b"hush"), ("hidden/a", b"hush"), ("open", b"fine\n")]);
    for (link, target) in [("out", "../outside"), ("up", ".."), ("sly", "hidden/a"), ("alias", "open"), ("circle", ".")]
    {
        std::os::unix::fs::symlink(target, folder.0.path().join("kb").join(link)).unwrap();
    }
    let outside = folder.0.path().join("outside").display().to_string();
    for path in ["../outside", &outside, "out", "up/outside", "hidden/a", "sly", "circle/hidden/a"] {
        for reader in ["cat", "tail", "sed p", "awk 1", "grep .", "rg .", "jq -R .", "cat <", "source", "section x"] {
            let answer = folder.ask(&format!("{reader} {path}"));
            assert!(answer.exit_code != 0 && !format!("{answer:?}").contains("hush"), "{reader} {path}: {answer:?}");
        }
    }
    assert!(folder.ask("cat out").stderr.contains("leads out of the mount"));
    assert_eq!(
        folder.out("ls; grep -rc . .; find . -type f | wc -l; readlink -f alias"),
        "alias\nopen\n./alias:1\n./open:1\n2\n/knowledge/alias\n"
    );
}

#[test]
fn nothing_is_written_and_the_hosts_environment_is_not_there() {
    let folder = Folder::with(&[("a", b"kept")]);
    for command in [
        "echo x > a",
        "echo x >> b",
        "sed -i s/k/x/ a",
        "rm a",
        "echo | tee a",
        "sort -o a a",
        "find . -delete",
        r#"awk '{ print > "a" }' a"#,
    ] {
        let answer = folder.ask(command);
        assert!(answer.exit_code != 0 && answer.stderr.contains("read-only"), "{command}: {answer:?}");
    }
    assert_eq!(folder.out("cat *"), "kept");
    assert!(!folder.out("env; jq -n env; awk 'BEGIN { for (k in ENVIRON) print k }'").contains("CARGO"));
}

#[test]
fn an_endless_command_is_stopped_with_its_output_kept_and_the_shell_still_usable() {
    let mut shell = Folder::with(&[]).shell_with(1, None);
    let count = "sql 'with recursive c(x) as (select 1 union all select x from c) select count(*) from c'";
    for endless in ["while :; do :; done", "awk 'BEGIN { while (1); }'", "jq -n 'last(repeat(1))'", count] {
        let answer = shell.answer(&format!("echo so far; {endless}"), 2000);
        assert!(answer.stdout == "so far\n" && answer.exit_code >= 124, "{endless}: {answer:?}");
    }
    assert_eq!(shell.answer("echo on", 2000).stdout, "on\n");
}

#[test]
fn a_limit_inside_a_pipe_fails_the_command_line_even_with_errors_discarded() {
    let folder = Folder::with(&[]);
    for limited in [
        "seq 5000 | tr -d '\\n' | sed ':a;s/1/x/;ta'",
        "awk 'BEGIN { s = 1; while (1) s = s s }'",
        "awk 'function f() { f() } BEGIN { f() }'",
        "jq -n 'def f: 1 + f; f'",
        r#"jq -n '"[" * 5000000 | fromjson'"#,
        "echo '9^99999999' | bc",
    ] {
        let answer = folder.ask(&format!("{limited} 2>/dev/null | wc -c"));
        assert!(answer.exit_code == 125 && answer.stderr.contains("incomplete"), "{limited}: {answer:?}");
    }
}

#[test]
fn deep_programs_do_not_overflow_the_stack() {
    let folder = Folder::with(&[]);
    for program in ["(".repeat(9000), "!".repeat(9000), "a=".repeat(9000), "1+".repeat(9000), "if(1)".repeat(4000)] {
        assert_ne!(folder.ask(&format!("awk 'BEGIN {{ {program} 1 }}'")).exit_code, 0);
    }
}

#[test]
fn an_unknown_command_lists_what_there_is() {
    let answer = Folder::with(&[]).ask("curl localhost");
    assert!(answer.exit_code == 127 && answer.stderr.contains(" section sed seq "));
}

#[test]
fn the_folder_and_variables_last_from_one_command_line_to_the_next() {
    let folder = Folder::with(&[("a/b", b"")]);
    let mut shell = folder.shell_with(120, None);
    shell.answer("cd a; x=1", 2000);
    assert_eq!(shell.answer("seq 2 | while read n; do echo $x $PWD; done", 2000).stdout, "1 /knowledge/a\n".repeat(2));
}
