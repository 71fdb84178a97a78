use crate::TestFolder;

#[cfg(unix)]
#[test]
fn no_command_reads_a_hidden_file_or_one_outside_the_mount() {
    let folder = TestFolder::with(&[("../outside", b"secret"), ("hidden/a", b"secret"), ("open", b"fine\n")]);
    for (link, target) in
        [("out", "../outside"), ("up", ".."), ("to_hidden", "hidden/a"), ("alias", "open"), ("loop", ".")]
    {
        std::os::unix::fs::symlink(target, folder.0.path().join("kb").join(link)).unwrap();
    }
    let outside = folder.0.path().join("outside").display().to_string();
    for path in ["../outside", &outside, "out", "up/outside", "hidden/a", "to_hidden", "loop/hidden/a"] {
        for reader in ["cat", "tail", "sed p", "awk 1", "grep .", "rg .", "jq -R .", "cat <", "source", "section x"] {
            let answer = folder.run(&format!("{reader} {path}"));
            assert!(answer.exit_code != 0 && !format!("{answer:?}").contains("secret"), "{reader} {path}: {answer:?}");
        }
    }
    assert!(folder.run("cat out").stderr.contains("leads out of the mount"));
    assert_eq!(
        folder.stdout("ls; grep -rc . .; find . -type f | wc -l; readlink -f alias"),
        "alias\nopen\n./alias:1\n./open:1\n2\n/knowledge/alias\n"
    );
}

#[test]
fn no_command_writes_files_or_sees_the_host_environment() {
    let folder = TestFolder::with(&[("a", b"kept")]);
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
        let answer = folder.run(command);
        assert!(answer.exit_code != 0 && answer.stderr.contains("read-only"), "{command}: {answer:?}");
    }
    assert_eq!(folder.stdout("cat *"), "kept");
    assert!(!folder.stdout("env; jq -n env; awk 'BEGIN { for (k in ENVIRON) print k }'").contains("CARGO"));
}

#[test]
fn an_endless_command_is_stopped_with_its_output_kept_and_the_shell_still_usable() {
    let mut shell = TestFolder::with(&[]).shell_with(1, None);
    let count = "sql 'with recursive c(x) as (select 1 union all select x from c) select count(*) from c'";
    for endless in ["while :; do :; done", "awk 'BEGIN { while (1); }'", "jq -n 'last(repeat(1))'", count] {
        let answer = shell.answer(&format!("echo so far; {endless}"), 2000);
        assert!(answer.stdout == "so far\n" && answer.exit_code >= 124, "{endless}: {answer:?}");
    }
    assert_eq!(shell.answer("echo on", 2000).stdout, "on\n");
}

#[test]
fn a_limit_inside_a_pipe_fails_the_command_line_even_with_errors_discarded() {
    let folder = TestFolder::with(&[]);
    for limited in [
        "seq 5000 | tr -d '\\n' | sed ':a;s/1/x/;ta'",
        "awk 'BEGIN { s = 1; while (1) s = s s }'",
        "awk 'function f() { f() } BEGIN { f() }'",
        "jq -n 'def f: 1 + f; f'",
        r#"jq -n '"[" * 5000000 | fromjson'"#,
        "echo '9^99999999' | bc",
    ] {
        let answer = folder.run(&format!("{limited} 2>/dev/null | wc -c"));
        assert!(answer.exit_code == 125 && answer.stderr.contains("incomplete"), "{limited}: {answer:?}");
    }
}

#[test]
fn deep_programs_do_not_overflow_the_stack() {
    let folder = TestFolder::with(&[]);
    for program in ["(".repeat(9000), "!".repeat(9000), "a=".repeat(9000), "1+".repeat(9000), "if(1)".repeat(4000)] {
        assert_ne!(folder.run(&format!("awk 'BEGIN {{ {program} 1 }}'")).exit_code, 0);
    }
}

#[test]
fn an_unknown_command_lists_the_available_commands() {
    let answer = TestFolder::with(&[]).run("curl localhost");
    assert!(answer.exit_code == 127 && answer.stderr.contains(" section sed seq "));
}

#[test]
fn the_folder_and_variables_last_from_one_command_line_to_the_next() {
    let folder = TestFolder::with(&[("a/b", b"")]);
    let mut shell = folder.shell_with(120, None);
    shell.answer("cd a; x=1", 2000);
    assert_eq!(shell.answer("seq 2 | while read n; do echo $x $PWD; done", 2000).stdout, "1 /knowledge/a\n".repeat(2));
}
