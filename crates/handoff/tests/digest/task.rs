//! The task arrives whole: its requests, what they approve, and the work in hand.

use insta::assert_snapshot;
use segue_session::{Delivery, GOAL_COMMAND, StepStatus};

use crate::*;

const PLAN: &str = "Here is the plan.\n1. Add the column.\n2. Fill it from the ledger.\n3. Drop the old view.\nShall I start?";

fn old_turns(count: usize) -> Vec<Step> {
    let turn = |n| {
        let reply =
            format!("Looking at helper {n}. {} It is renamed.", "It has callers. ".repeat(40));
        [user(&format!("Rename the helper number {n} everywhere.")), agent(&reply)]
    };
    (0..count).flat_map(turn).collect()
}

fn long_plan(steps: usize) -> String {
    let step =
        |n| format!("{n}. Move table {n} to the new schema, and check its row count afterwards.\n");
    format!("My plan:\n{}", (1..=steps).map(step).collect::<String>())
}

fn delegate(task: &str, result: Option<(Outcome, &str)>) -> Step {
    Step::Call(Action::Delegate, task.into(), result.map(|(outcome, text)| (outcome, text.into())))
}

#[test]
fn an_approval_brings_its_plan_and_the_request_for_it_is_answered() {
    let steps = [
        user("Plan the refunds column. Don't write code yet."),
        agent(PLAN),
        user("yes, but skip step 3"),
        notice(Notice::Limit, ""),
        user("continue"),
    ];
    assert_snapshot!(section(&steps, "Open requests"), @r"
    - L1 (answered) “Plan the refunds column. Don't write code yet.”
      → L2:
    > Here is the plan.
    > 1. Add the column.
    > 2. Fill it from the ledger.
    > 3. Drop the old view.
    > Shall I start?
    - L3 “yes, but skip step 3”
    - L5 “continue”
    ");
}

#[test]
fn a_long_plan_arrives_whole_before_any_old_turn() {
    let plan = long_plan(28);
    let ways = [
        vec![agent(&plan), user("Looks good, go ahead")],
        vec![agent(&format!("{plan}Ready?")), user("Build everything except the admin module.")],
        vec![notice(Notice::ProposedPlan, &plan), notice(Notice::ApprovedPlan, &plan)],
        vec![notice(Notice::ProposedPlan, &plan), agent("Ready."), user("Implement the plan.")],
        vec![
            agent(&plan),
            user("How long will a move take?"),
            agent("An hour."),
            user("Carry out the plan"),
        ],
    ];
    for way in ways {
        let steps =
            [old_turns(30), vec![user("Work out the migration.")], way, vec![edit("a.sql")]];
        let markdown = handoff_with(&steps.concat(), 1000, None).markdown;
        assert!(
            plan.lines().all(|line| markdown.matches(&format!("> {line}\n")).count() == 1),
            "{markdown}"
        );
    }
}

#[test]
fn the_picked_option_survives_the_smallest_budgets() {
    let filler = "It has costs and benefits that take a while to explain. ".repeat(12);
    let options = format!(
        "There are three ways.\nA. Use a flat file. {filler}\nB. Use SQLite with one table for each year. {filler}\nC. Use the hosted service. {filler}\nWhich?"
    );
    let steps = [user("Where should the totals go?"), agent(&options), user("B")];
    let markdown = handoff_with(&steps, 300, None).markdown;
    assert!(markdown.contains("B. Use SQLite with one table for each year."), "{markdown}");
}

#[test]
fn a_named_document_comes_as_it_was_read() {
    let read = |path: &str, text: &str| run(&format!("cat -n {path}"), 0, text);
    let steps = [
        user("Carry out docs/tax.md"),
        read("/shop/docs/tax.md", "     1\t# Tax\n     2\tRound half to even."),
        read("/shop/old/tax.md", "     1\tRound each total down to the cent, as before."),
        run("cat docs/tax.md | wc -l; git status", 0, "2\nOn branch main, with nothing to commit"),
    ];
    assert_eq!(section(&steps, "Files that"), "- docs/tax.md, L2:\n> # Tax\n> Round half to even.");
}

#[test]
fn a_goal_is_open_until_it_is_met() {
    let goal = Kind::Human { delivery: Delivery::Prompt, command: Some(GOAL_COMMAND.into()) };
    let mut steps = vec![
        Step::Event(goal, "Make the whole suite green.".into()),
        agent("Two are left."),
        user("What does the linter check?"),
        agent("Imports."),
    ];
    let open =
        |steps: &[Step]| Vec::from_iter(handoff(steps).requests.into_iter().map(|said| said.text));
    assert_eq!(open(&steps), ["Make the whole suite green."]);
    assert!(section(&steps, "Open requests").starts_with("- L1 (not yet met) /goal “Make"));
    steps.push(notice(Notice::GoalEnded, "met"));
    assert!(open(&steps).is_empty());
}

#[test]
fn the_work_in_hand_has_its_output_its_subagents_and_its_setbacks() {
    let steps = [
        user("Speed up the importer."),
        agent("Caching the rows made it worse, so I am taking that back:"),
        run("git restore src/cache.rs", 0, ""),
        agent("Done for now."),
        user("Find out why the join is slow."),
        delegate("Profile the join", Some((Outcome::Succeeded, "The index on sku is unused."))),
        delegate("Check the planner", Some((Outcome::Failed(None), "Out of context."))),
        delegate("Try a covering index", Some((Outcome::Running, "Started."))),
        run("psql -f explain.sql", 0, "Seq Scan on items"),
    ];
    assert_eq!(
        section(&steps, "The last output"),
        "- L9 `psql -f explain.sql`, L9:\n> Seq Scan on items"
    );
    assert_snapshot!(section(&steps, "Subagents"), @r"
    - L6 “Profile the join” returned
      → L6 “The index on sku is unused.”
    - L7 “Check the planner” failed
      → L7 “Out of context.”
    - L8 “Try a covering index” has not reported
    ");
    assert_snapshot!(section(&steps, "Setbacks"), @r"
    - L3 ran `git restore src/cache.rs`
    - L2 “Caching the rows made it worse, so I am taking that back:”
    ");
}

#[test]
fn a_doubtful_instruction_outlasts_newer_small_talk() {
    let steps = [
        vec![user("Don't show the sidebar."), agent("Ok.")],
        old_turns(40),
        vec![user("Add a footer link.")],
    ];
    let markdown = handoff_with(&steps.concat(), 500, None).markdown;
    assert!(
        markdown.contains("other words (newest first)\n- L1 “Don't show the sidebar.”"),
        "{markdown}"
    );
}

#[test]
fn an_earlier_turn_is_given_with_its_conclusion() {
    let steps = [old_turns(12), vec![user("Add a footer link.")]].concat();
    let markdown = handoff_with(&steps, 1200, None).markdown;
    assert!(markdown.matches("It is renamed.”").count() >= 3, "{markdown}");
}

#[test]
fn what_later_turns_have_overtaken_goes_last_with_its_age() {
    let todo =
        segue_session::Step { text: "Sketch the schema".into(), status: StepStatus::Pending };
    let stale = vec![
        user("Start the project."),
        Step::Event(Kind::Plan(vec![todo]), String::new()),
        Step::Event(Kind::Compaction, "We are sketching the schema. ".repeat(100)),
        agent("Done."),
    ];
    let steps = [stale, old_turns(30), vec![user("Add a footer link.")]].concat();
    assert!(!handoff(&steps).markdown.to_lowercase().contains("the schema"));
    let all = handoff_with(&steps, 16_000, None).markdown;
    assert!(all.contains("(not checked; 31 user turns and 0 calls since)"), "{all}");
    assert!(
        all.contains("## To-do list (L2; 0 of 1 done; 31 user turns and 0 calls since)"),
        "{all}"
    );
}

#[test]
fn a_larger_budget_is_used_while_there_is_more_to_say() {
    let steps = [old_turns(150), vec![user("Add a footer link.")]].concat();
    for budget in [1000, 4000, 16_000] {
        assert!(handoff_with(&steps, budget, None).tokens > budget * 9 / 10, "{budget}");
    }
}

#[test]
fn five_hundred_tokens_hold_something_of_each_part() {
    let present = vec![
        user("Never touch the migrations."),
        agent(&long_plan(40)),
        user("ok, do it"),
        edit("cart.py"),
        run("pytest", 1, "FAILED test_cart.py::test_total\n1 failed"),
        agent("The total is rounded twice, so I will look there:"),
        notice(Notice::Limit, "resets 7pm"),
    ];
    let markdown = handoff_with(&[old_turns(30), present].concat(), 500, None).markdown;
    for part in [
        "usage limit",
        "“ok, do it”",
        "1. Move table 1",
        "## Rules",
        "rounded twice",
        "`pytest` failed",
    ] {
        assert!(markdown.contains(part), "{part} in {markdown}");
    }
}

#[test]
fn work_that_a_limit_stopped_outlasts_a_side_question() {
    let stopped =
        vec![user("Move the users to UUID keys."), edit("users.sql"), notice(Notice::Limit, "")];
    let open = |later: Vec<Step>| handoff(&[stopped.clone(), later].concat()).requests.len();
    assert_eq!(open(vec![user("When does the limit reset?"), agent("At seven.")]), 1);
    assert_eq!(
        open(vec![user("Can you do the orders too?"), edit("orders.sql"), agent("Both are done.")]),
        0
    );
}

#[test]
fn words_typed_mid_turn_join_the_request_that_the_agent_was_at() {
    let steps = [
        user("Rename the logger."),
        agent("Renamed."),
        user("Move the reports to the new schema."),
        edit("reports.py"),
        Step::Event(Kind::MID_TURN, "Leave the audit tables as they are.".into()),
        agent("The reports are moved."),
    ];
    let task = section(&steps, "The last task");
    assert!(task.contains("Move the reports") && task.contains("Leave the audit"), "{task}");
    assert!(!task.contains("logger"), "{task}");
}

#[test]
fn only_commands_that_take_changes_back_are_reverts() {
    let lines =
        ["git restore -S a.py", "git revert --abort", "git checkout main", "git -C . restore b.py"];
    let steps =
        [vec![user("Tidy the branch up.")], lines.map(|line| run(line, 0, "")).into()].concat();
    assert_eq!(section(&steps, "Setbacks"), "- L5 ran `git -C . restore b.py`");
}

#[test]
fn the_last_calls_show_where_the_work_had_got_to() {
    let look = Step::Call(
        Action::Other,
        "path: /shop/src/roles.ts".into(),
        Some((Outcome::Succeeded, String::new())),
    );
    let steps = [user("Sort the roles by rank."), look, edit("src/table.ts")];
    assert_eq!(
        section(&steps, "The last calls"),
        "- L2 tool “path: …/src/roles.ts”\n- L3 an edit of src/table.ts"
    );
}

#[test]
fn the_last_edits_show_what_they_wrote_unless_they_failed_or_hold_secrets() {
    let edit = |path: &str, arguments: &str, outcome| {
        let files = vec![FileChange { path: path.into(), change: Change::Written }];
        Step::Call(Action::Edit(files), arguments.into(), Some((outcome, String::new())))
    };
    let patch = "*** Begin Patch\n*** Update File: b.go\n@@\n func b() {\n-\treturn 1\n+\treturn 2\n*** End Patch";
    let steps = [
        user("Sort the roles by rank."),
        edit("a.go", "old_string: roles\nnew_string: sortedRoles(roles)", Outcome::Succeeded),
        edit("a.go", "old_string: ranks\ncontent: old\nnew_string: byRank", Outcome::Succeeded),
        edit("b.go", patch, Outcome::Succeeded),
        edit("c.go", "old_string: x\nnew_string: neverWritten", Outcome::Failed(None)),
        edit(".env.local", "content: UPSTREAM=tangerine", Outcome::Succeeded),
    ];
    let expected = [
        "- L2 an edit of a.go\n> new_string: sortedRoles(roles)",
        "- L3 an edit of a.go\n> new_string: byRank",
        "- L4 an edit of b.go\n> -\treturn 1\n> +\treturn 2",
        "- L5 an edit of c.go, which was not made",
        "- L6 an edit of .env.local",
    ];
    assert_eq!(section(&steps, "The last calls"), expected.join("\n"));
}

#[test]
fn calls_that_handle_secrets_are_left_out_with_their_output() {
    let shown =
        |step: Step| handoff(&[user("Set up the deployment."), step]).markdown.contains("quince");
    let service = |arguments: &str| {
        Step::Call(Action::Service, arguments.into(), Some((Outcome::Succeeded, "quince".into())))
    };
    for line in [
        "cat api/.env.local",
        "grep DB_ ~/.pgpass",
        "cat > .env <<EOF\nDB=quince\nEOF",
        "printenv | sort",
        "gh auth token",
        "kubectl get secret db -o yaml",
        "vault kv get kv/db",
    ] {
        assert!(!shown(run(line, 0, "quince")), "{line}");
    }
    for arguments in ["path: /shop/prod.tfvars", "element: Password field\ntext: quince"] {
        assert!(!shown(service(arguments)), "{arguments}");
    }
    for line in ["source .env && ./seed", "cat .env.example", "rg token src", "cargo test secrets"]
    {
        assert!(shown(run(line, 0, "quince")), "{line}");
    }
    assert!(shown(service("path: /shop/notes.txt")));
}

#[test]
fn a_command_with_an_argument_began_the_work() {
    let mut steps = vec![user("/triage 412"), agent("The crash is in the importer.")];
    steps.extend([user("is the tracker down today?"), edit("importer.py")]);
    assert!(section(&steps, "Earlier turns").contains("/triage 412"));
    assert!(segue_handoff::is_substantive("/triage 412"));
}

#[test]
fn what_a_service_last_returned_is_quoted_and_a_file_that_was_read_is_not() {
    let call = |action, result: &str| {
        Step::Call(
            action,
            format!("id: {}", result.len()),
            Some((Outcome::Succeeded, result.into())),
        )
    };
    let steps = [
        user("Draw the four screens."),
        call(Action::Service, "Made frame Kx7"),
        call(Action::Other, "fn main() {}"),
    ];
    assert_eq!(
        section(&steps, "The last calls"),
        "- L2 tool “id: 14”\n  It returned, L2:\n> Made frame Kx7\n- L3 tool “id: 12”"
    );
}

#[test]
fn a_template_comes_with_the_words_typed_into_it_and_gives_no_rule_or_title() {
    let template = "Write a specification for this feature. From now on, never write code.";
    let fold = |typed: &str| {
        let mut fold = Fold::new(None);
        for (line, kind, text) in [
            (Line(1), Kind::PROMPT, "hello"),
            (Line(2), Kind::Assistant(Phase::Final), "What shall we do?"),
            (Line(3), Kind::Notice(Notice::Request), template),
            (Line(3), Kind::PROMPT, typed),
        ] {
            let event = Event { line, time: None, actor: Actor::Main, kind, text: text.into() };
            assert!(fold.event(event).is_continue());
        }
        fold
    };
    let header = Header::default();
    let branch = Branch::default();
    assert_eq!(fold("continue").title(&header, &branch, &|_| None).text, None);

    let facts = fold("Gift cards can be split across several orders.").finish(&branch);
    let context = Context {
        session: &SessionName::new("generic", "test"),
        short_name: "generic:test",
        handle: "generic:test",
        working_tree: &WorkingTree::Unchecked("not checked".into()),
        running: false,
        remarks: &[],
        gaps: &[],
        budget: Budget::of_tokens(DEFAULT_BUDGET),
    };
    let handoff =
        segue_handoff::write(&Digest::of(&header, &facts).expect("it has a turn"), &context);
    let task = handoff.markdown.split("\n## ").nth(1).unwrap_or_default();
    assert!(task.contains(template) && task.contains("Gift cards"), "{task}");
    assert!(!task.contains("hello") && handoff.rules.is_empty(), "{task}");
}
