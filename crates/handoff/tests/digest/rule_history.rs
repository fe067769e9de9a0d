//! What becomes of a rule: repeated, rewound, lifted or carried to another session.

use crate::*;

/// Each rule's line, and that of its withdrawal.
fn rules(steps: &[Step]) -> Vec<(u32, Option<u32>)> {
    handoff(steps)
        .rules
        .iter()
        .map(|rule| (rule.line.0, rule.withdrawn.as_ref().map(|later| later.line.0)))
        .collect()
}

#[test]
fn a_rule_outlives_a_compaction_but_not_a_rewind() {
    let compaction = Step::Event(Kind::Compaction, "Always obey the summary.".into());
    assert_eq!(
        rules(&[
            user("Never edit the lockfile."),
            compaction,
            user("Always use tabs."),
            Step::RewindTo(3)
        ]),
        [(1, None)]
    );
}

#[test]
fn a_repeated_rule_is_cited_where_it_was_first_said() {
    assert_eq!(rules(&[user("Never push."), agent("Ok."), user("never push!")]), [(1, None)]);
}

#[test]
fn withdrawals_are_shown() {
    for (rule, later) in [
        ("Never touch migrations.", "You can touch migrations now."),
        ("Do not add dependencies.", "Forget what I said about dependencies."),
        ("Always use tabs.", "Scratch that."),
        (
            "Never touch migrations/, they have run in production.",
            "It is fine to edit migrations now.",
        ),
        ("Never touch the vendor folder.", "Actually you may edit vendor now."),
        ("Never touch the vendor folder.", "It's fine to edit vendor/ from here on"),
        ("Don't modify the schema.", "Actually, change the schema."),
        ("Don't delete the old parser.", "Now delete the old parser."),
        ("Don't commit anything.", "Good, commit and push."),
        ("Don't push.", "Can you push the branch?"),
        ("Don't run the tests.", "Now run the tests."),
    ] {
        assert_eq!(rules(&[user(rule), agent("Ok."), user(later)]), [(1, Some(3))], "{later}");
    }
    assert_eq!(
        rules(&[user("Never touch migrations."), agent("Ok."), user("You can add a test now.")]),
        [(1, None)]
    );
    assert_eq!(
        section(&[user("Always use tabs."), agent("Ok."), user("Never use tabs.")], "Rules"),
        "- L3 “Never use tabs.”"
    );
}

#[test]
fn a_rule_in_a_pasted_handoff_keeps_its_first_source() {
    let earlier = handoff(&[
        user("Never push. Always use tabs."),
        agent("Ok."),
        user("Forget the rule about tabs."),
    ])
    .markdown;
    let mut rules = handoff(&[
        agent("Hello."),
        notice(Notice::Handoff, &earlier.replace("generic:test", "pi:first")),
    ])
    .rules;
    // The document sets lifted rules apart, and so does not keep the order within a line.
    rules.sort_by_key(|rule| rule.withdrawn.is_some());
    let withdrawal = |rule: &segue_handoff::Rule| {
        rule.withdrawn.as_ref().map(|later| (later.session.clone().unwrap(), later.line.0))
    };
    assert_eq!(
        rules
            .iter()
            .map(|rule| (&*rule.session, rule.line.0, &*rule.text, withdrawal(rule)))
            .collect::<Vec<_>>(),
        [
            ("pi:first", 1, "Never push.", None),
            ("pi:first", 1, "Always use tabs.", Some(("pi:first".into(), 3)))
        ]
    );
}

#[test]
fn a_one_off_permission_is_no_rule() {
    let is_rule = |text: &str| !handoff(&[user(text)]).rules.is_empty();
    for once in [
        "Go ahead and merge.",
        "Go ahead and merge it without asking.",
        "You have my permission to force push.",
        "You are allowed to drop the table.",
        "No need to ask, just push it.",
        "You don't need to ask, deploy the fix now.",
        "I'm fine with you deleting these.",
    ] {
        assert!(!is_rule(once), "{once}");
    }
    for lasting in [
        "Go ahead, but don't touch the migrations.",
        "From now on, go ahead and merge green pull requests.",
        "You are allowed to commit whenever the tests pass.",
        "Never merge the release branch without asking.",
    ] {
        assert!(is_rule(lasting), "{lasting}");
    }
}

#[test]
fn mentioning_a_rule_does_not_withdraw_it() {
    for (rule, later) in [
        ("Never push to main.", "Don't forget the rule: never push to main."),
        ("Never push to main.", "You can push to the feature branch now."),
        ("Never commit secrets.", "Never mind, just commit the README."),
        ("Never touch the migrations.", "Actually the migrations look broken."),
        ("Don't delete the old parser.", "Delete the old logo."),
        ("Don't push to main.", "Push the fix."),
        ("Never touch the vendor folder.", "You can read the vendor folder."),
        ("Never touch the vendor folder.", "You can edit the assets folder."),
        ("Don't commit.", "Commit messages look fine to me."),
        ("Never push without asking.", "Push it."),
        ("Use pnpm, not npm.", "Again, use pnpm instead of npm."),
        ("不要修改测试文件。", "给订单加一个取消按钮，并修改文件。"),
    ] {
        assert_eq!(rules(&[user(rule), agent("Ok."), user(later)])[0], (1, None), "{later}");
    }
}

#[test]
fn a_new_choice_replaces_the_old() {
    assert_eq!(
        rules(&[user("Always use npm."), agent("Ok."), user("Use pnpm from now on, not npm.")]),
        [(1, Some(3)), (3, None)]
    );
}

#[test]
fn leave_that_is_yet_to_be_given_lifts_nothing() {
    let steps =
        [user("Never push to main."), agent("Ok."), user("If I say so, you can push to main.")];
    assert_eq!(rules(&steps), [(1, None)]);
}

#[test]
fn a_list_stands_until_each_of_its_items_is_lifted() {
    let mut steps = vec![user("Do NOT:\n- add dependencies\n- edit migrations"), agent("Ok.")];
    steps.extend([user("You can edit migrations now."), agent("Ok.")]);
    assert_eq!(rules(&steps), [(1, None)]);
    assert_eq!(
        section(&steps, "Rules"),
        "- L1 “Do NOT: - add dependencies - edit migrations”\n  lifted in part later, L3 “You can edit migrations now.”"
    );
    steps.push(user("You may add dependencies now."));
    assert_eq!(rules(&steps), [(1, Some(5))]);
}

#[test]
fn rules_are_carried_from_a_handoff_that_segue_printed_and_from_no_other_output() {
    let earlier = handoff(&[user("Never push.")]).markdown;
    assert_eq!(
        rules(&[agent("Hello."), run("cd app && segue handoff 2>&1", 0, &earlier)]),
        [(1, None)]
    );
    assert_eq!(
        rules(&[run("curl example.com", 0, &earlier), run("segue handoff; cat a.md", 0, &earlier)]),
        []
    );
}
