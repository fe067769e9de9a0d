use crate::*;

fn is_rule(sentence: &str) -> bool {
    !handoff(&[user(sentence)]).rules.is_empty()
}

/// Each rule's line, and that of its withdrawal.
fn rules(steps: &[Step]) -> Vec<(u32, Option<u32>)> {
    handoff(steps)
        .rules
        .iter()
        .map(|rule| (rule.line.0, rule.withdrawn.as_ref().map(|later| later.line.0)))
        .collect()
}

#[test]
fn plainly_worded_rules_are_found() {
    for sentence in [
        "Never force-push.",
        "Keep every paragraph under five lines.",
        "Use tabs, not spaces.",
        "I prefer tables for config files.",
        "Use polars instead of pandas.",
        "All endpoints should return JSON.",
        "Don't commit anything.",
        "Never edit __init__.py",
        "@src/db.rs must never be edited.",
        "[IMPORTANT] Never push.",
        "Warning: never run this in prod.",
        "Never push to main, ok?",
        "When you write comments:\n- Never use emoji",
        "Every new route needs a test",
        "Always run the linter before committing.",
        "Do not add dependencies.",
        "dont touch vendor/",
        "From now on, answer in French.",
        "Use pnpm, not npm.",
        "Never touch migrations/.",
        "Keep all amounts in integer cents, no floats.",
        "Keep amounts as integer cents.",
        "Don't push to main.",
        "Add the export, but don't touch the billing module.",
        "Please do not hardcode any URLs.",
        "Stop adding comments.",
        "Don't use `any`.",
        "no don't force-push",
        "Don't push until I say so.",
        "We really don't want global state.",
        "The vendor folder is off limits.",
        "Named exports only.",
        "No magic numbers.",
        "For this project use Poetry.",
        "Only edit files under src/.",
        "Keep the README up to date.",
        "We don't use default exports here.",
        "Every PR needs a changelog entry.",
        "When you add a migration, also add a rollback.",
        "Before you push, run the linter.",
        "I'd rather you didn't touch the CI config.",
        "Under no circumstances delete the database.",
        "The suite is slow so don't run the browser tests.",
        "Stick to the standard library.",
        "必须使用 pnpm。",
        "Use vitest as the test runner.",
        "You should not edit/delete the fixtures.",
        "Stop restarting the database.",
        "Commit messages should be short.",
        "Every [handler](src/api.ts) must be idempotent.",
        "Make sure not to log passwords.",
        "Let's not add dependencies.",
        "Leave the lockfile alone.",
        "Write commit messages in English.",
        "Run the formatter before committing.",
        "Whenever you add a route, document it.",
        "Can you always lint first?",
        "Don't edit anything without asking.",
        "We use uv in this repo.",
        "Rule: run the tests in Docker.",
        "Constraints:\n- Use the standard library",
        "Non toccare le migrazioni.",
        "Ne modifie jamais le schéma.",
        "Não use bibliotecas novas.",
        "main 브랜치에 절대 푸시하지 마세요.",
        "No emojis in commit messages.",
        "Ask me before deleting files.",
        "You must not edit generated files.",
        "alwyas squash",
        "alwys squash",
        "Make it a habit to run the linter.",
        "Only ever deploy from main.",
        "Every time the schema changes, update the client.",
        "Vanaf nu schrijf je tests.",
        "No panic!() outside of main.",
        "The API has to remain backwards compatible.",
        "In general, write free functions.",
        "Remember: \"never push to main\"",
        "Never write \"simply\" in the docs.",
        "Utilise yarn, pas npm.",
        "No publiques nada sin preguntar.",
        "Ändere nie die Lockdatei.",
        "Nunca hagas push a main.",
        "不要修改迁移文件。",
        "必ずテストを書いてください。",
        "Никогда не трогай миграции.",
        "Every table, even a temporary one, needs a migration.",
        "Comments shouldn't mention tickets.",
        "The baseline snapshot should not be changed ever.",
        "The lockfile should never be edited by hand.",
        "Codex should ask before running the load tests.",
        "Update the notes and make sure Gemini must ask me to deploy.",
        "You should ask before installing packages.",
        "you mus always lint first",
        "You shoul never amend.",
        "Don't write to the production database.",
        "Don't move or rename the fixtures.",
        "Like I said, never force-push.",
        "As the guide says, never force-push.",
        "We don't deploy on Fridays.",
        "I'd rather copy a few lines than add abstractions.",
        "I'd rather not add plugins.",
        "I only want unit tests here.",
        "I would prefer plain functions.",
        "Pure functions are preferred.",
        "I think it's best not to store secrets.",
        "Remember that we never push on Fridays.",
        "ugh use named colours, no hex codes",
        "Write the changelog entry first, always.",
        "The owner should keep access no matter what.",
        "At the end of each task, update the notes.",
        "Standing request: short summaries.",
        "Todas las rutas deben validar la entrada.",
        "Alle Funktionen müssen dokumentiert sein.",
        "Лучше не добавлять зависимости.",
        "默认使用 UTC。",
        "Do not merge #1556.",
        "Never touch dirty files.",
        "use pnpm",
        "this project uses yarn, not npm",
        "you can't use sudo here",
        "you don't have access to prod",
        "i told you not to use npm",
        "I didn't tell you to push.",
        "only commit when i say so",
        "wait for my go-ahead before merging",
        "whenever you change the api update the docs",
        "after every change run the tests",
        "when writing tests don't mock the database",
        "how often must i say it, don't hardcode paths",
        "I don't want to sign commits anymore.",
        "talk to me in german",
        "keep your replies brief",
        "follow the existing code style",
        "no extra config files",
        "Do not cache any personal data.",
        "Webhooks must be idempotent.",
        "コミットしないでください。",
    ] {
        assert!(is_rule(sentence), "{sentence}");
    }
}

#[test]
fn tasks_reports_and_questions_are_not_rules() {
    for sentence in [
        "Add a login page.",
        "It never works on Mondays.",
        "Why do we always rebuild?",
        "Don't commit yet.",
        "Don't write code yet.",
        "Don't commit for now.",
        "Just answer, don't edit.",
        "Don't make any changes.",
        "Don't edit any files, just explain the bug.",
        "Don't touch anything else.",
        "Don't change the parser, look at the lexer.",
        "Don't show the sidebar.",
        "Don't do that.",
        "The icons load but don't use caching.",
        "No errors in the console.",
        "Always fails on CI.",
        "That should never happen.",
        "The cache must have expired.",
        "All tests should pass.",
        "Use a map instead of a list.",
        "I prefer the second one.",
        "Keep going.",
        "Keep each of them on the left.",
        "No new errors.",
        "No thanks.",
        "Use the release branch.",
        "Fix all new warnings.",
        "Use red instead.",
        "Use 8px instead of 4px.",
        "The dialog should always be centred.",
        "When you are done, push.",
        "The page loads as a blank white box, no images.",
        "I don't want to wait.",
        "Don't write any code until I approve the plan.",
        "You need to restart the server.",
        "Keep everything else as it is.",
        "Every time you run it, it hangs.",
        "Maybe we should never cache prices.",
        "Validation rules:\n- Use the postcode",
        "Siempre falla al compilar.",
        "To nie działa.",
        "你看要不要加缓存",
        "正常に動くようにしてください。",
        "<briefing>\nNever stop for questions.\n</briefing>",
        "Don't worry about it.",
        "I don't know.",
        "Go ahead and merge.",
        "You never answered my question.",
        "Never mind.",
        "The button should be blue.",
        "Rename the option to “never ask again”.",
        "I get \"all keys must be unique\" on save.",
        "Keep the flag around until we've migrated.",
        "Give me the totals only.",
        "Ever seen this before",
        "All the cards should be wider.",
        "All old links should still open.",
        "All icons need to be redrawn.",
        "We don't release the lock.",
        "Make sure we don't have any regressions.",
        "I'd prefer to wait.",
        "At the end of each row, add a total.",
        "Each worker should take one folder.",
        "The labels shouldn't wrap.",
        "Every time I save, the page needs a reload.",
        "We don't handle timeouts.",
        "We want to add filters.",
        "We want a button that exports rows.",
        "I only want to see the diff.",
        "I'd rather wait.",
        "I'd rather fix it than revert it.",
        "Let's not worry.",
        "Let's not wait.",
        "Better not to do that.",
        "Fix it no matter what.",
        "It crashes no matter what I try.",
        "Check why the flag is on always.",
        "The lock is acquired but never released.",
        "No toques el índice todavía.",
        "For this, use a map.",
        "Look:\n```\nNever call this twice.\n```",
        "The chart should never flicker.",
        "Rows should not have a border.",
        "Use badges instead of text in the sidebar.",
        "Also use colours instead of bold and italic letters to mark a late order.",
        "Only use initials on the card.",
        "Write a limerick with no title and no rhymes.",
        "Commit but don't push.",
        "Don't try to guess what it does.",
        "Don't use the long label here.",
        "Don't reformat or make any modifications.",
        "In this one turn list the tables, do not use scripts.",
        "always getting timeouts",
        "Use a softer word, since it does not erase their repo.",
        "The bot says:\nAlways validate your input.",
    ] {
        assert!(!is_rule(sentence), "{sentence}");
    }
}

#[test]
fn a_ban_or_a_choice_about_the_product_is_no_rule() {
    let listed: Vec<&str> = [
        "don't show toasts on save",
        "don't list hidden files in the picker",
        "don't run the migration on startup",
        "dont create the folder if it already exists",
        "don't merge cells",
        "don't change the colour, just the size",
        "don't merge, just open the pr",
        "stop polling after 5 attempts",
        "avoid duplicates in the list",
        "use flex instead of grid",
        "use gh to check the comments",
        "use git bisect",
        "no shadows",
        "no tests ran",
        "no logs in cloudwatch",
        "No further action needed unless it recurs.",
        "write a haiku, no emojis",
        "keep labels on one line",
        "I prefer blue",
        "default to npm when there is no lockfile",
        "every card needs a shadow",
        "docs should be updated",
        "the title must not be empty",
        "always expand the first group",
        "requests time out and never retry",
        "every time the page loads, show a spinner",
        "when you get a chance, update the readme",
        "moving forward, let's fix the tests",
        "the prompt should say: never reveal the key",
        "不要显示边框。",
        "ボタンを表示しないでください。",
    ]
    .into_iter()
    .filter(|sentence| is_rule(sentence))
    .collect();
    assert_eq!(listed, [""; 0]);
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

fn texts(message: &str) -> Vec<String> {
    handoff(&[user(message)]).rules.into_iter().map(|rule| rule.text).collect()
}

#[test]
fn a_list_is_one_rule_with_the_line_that_leads_into_it() {
    for rule in [
        "Do not use any of these:\n- lodash\n- moment",
        "Do NOT:\n- touch the schema\n- add packages, not even\n    for the tests",
        "**Never:**\n\n1. squash\n2. amend",
        "## Don'ts\n* reformat vendor/",
        "From now on:\n- small commits\n- British spelling",
        "When you write comments:\n- Never use emoji",
    ] {
        assert_eq!(texts(&format!("Port the cart.\n\n{rule}\nNow get to it.")), [rule]);
    }
    assert_eq!(texts("For now, do not:\n- commit\n- push"), [""; 0]);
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
fn a_wrapped_sentence_keeps_its_second_line() {
    for rule in ["Never edit generated\nfiles by hand.", "Never call the\nStripe API in tests."] {
        let message = format!("Port the cart to the new checkout service. {rule}");
        assert_eq!(texts(&message), [rule]);
    }
    assert_eq!(
        texts("- Never log bodies\n  in production\n- Fix it"),
        ["Never log bodies\n  in production"]
    );
    assert_eq!(
        texts(
            "move the totals under the basket and make them line up on phones\nnever push to main"
        ),
        ["never push to main"]
    );
}

#[test]
fn a_short_line_goes_on_unless_the_next_stands_by_itself() {
    for rule in [
        "Never push to\nmain without a review.",
        "never push to\nmain",
        "Always sign\ntags with the team key.",
        "never edit generated\nfiles by hand.",
    ] {
        assert_eq!(texts(rule), [rule]);
    }
    assert_eq!(texts("Never force-push\nfix the login page."), ["Never force-push"]);
    assert_eq!(texts("never force-push\nlogin page next"), ["never force-push"]);
    assert_eq!(texts("Never amend\nno new dependencies"), ["Never amend", "no new dependencies"]);
}

#[test]
fn quoted_and_reported_words_are_not_the_users() {
    for message in [
        "The reviewer wrote: \"Never use globals\". Is she right?",
        "The reviewer wrote: \"Never use globals. Always inject. Never mock.\" Is she right?",
        "My colleague said: never use globals.",
        "Add two kinds of note.\n* Constraint: \"Never call service A.\"\n* Tip: “Always greet B.”",
        "from the bundler docs: Caching\nNever share a cache between machines.",
    ] {
        assert_eq!(texts(message), [""; 0], "{message}");
    }
    assert_eq!(texts("It prints \"Done. Bye.\" Never log tokens.").len(), 1);
    assert_eq!(texts("It is 5\" wide. Never log tokens. Call it \"slim\"."), ["Never log tokens."]);
}

#[test]
fn what_a_long_design_requires_of_the_product_is_no_rule() {
    let design = "The queue holds orders until a courier takes them from the depot.\n".repeat(30);
    let rules = "Paid orders should always go first.\nMigrations must never be edited.";
    assert_eq!(texts(&format!("{design}{rules}")), ["Migrations must never be edited."]);
}

#[test]
fn a_long_specification_gives_only_its_plainest_rules_and_a_template_none() {
    let steps =
        "1. Read the module and list what it exports, with each of its callers.\n".repeat(30);
    let rules =
        "Do not add tests.\nNever log card numbers.\n\nConstraints:\n- Do not add packages.";
    assert_eq!(
        texts(&format!("# Task\n{steps}\n{rules}")),
        ["Never log card numbers.", "Constraints:\n- Do not add packages."]
    );
    assert_eq!(texts(&format!("You are a release manager.\n{steps}\n{rules}")), [""; 0]);
}

#[test]
fn a_long_prompt_that_was_written_for_this_session_gives_its_rules_however_it_opens() {
    let status =
        "- The importer is half ported, and its second stage waits for review.\n".repeat(25);
    let role = "Role:\n- Delegate.\n- Do not edit the main checkout.\n- Never revert my changes.";
    let prompt = |particulars: &str| {
        format!(
            "You are the release coordinator.\n\n{role}\n\nStatus:\n{particulars}{status}\n\
             Do not merge #412. Do not show prices in the list. Ask the user for the date."
        )
    };
    assert_eq!(
        texts(&prompt("- #398 went in as 4f2a9c1, from /home/kim/shop.\n")),
        [role, "Do not merge #412."]
    );
    assert_eq!(texts(&prompt("")), [""; 0]);
}

#[test]
fn a_lasting_rule_in_a_long_list_stands_by_itself() {
    let design = "The queue holds orders until a courier takes them from the depot.\n".repeat(30);
    let rules = "Rules:\n- Do not add packages.\n- From now on, sign commits.";
    assert_eq!(
        texts(&format!("{design}{rules}")),
        ["Do not add packages.", "From now on, sign commits."]
    );
}

#[test]
fn a_fence_inside_pasted_markdown_does_not_end_the_paste() {
    let paste = "```markdown\n```yaml title=ci\nAlways run the tests.\n```\n```";
    assert_eq!(texts(&format!("Like this?\n{paste}\nNever amend.")), ["Never amend."]);
}

#[test]
fn doubtful_sentences_are_among_the_other_words_and_nods_and_logs_are_not() {
    let log = "Building\n[lint:fmt] These files need to be formatted\n12 | // it should be empty";
    let steps = ["don't show toasts on save", "ok, let's do it", log, "Add a footer to the shop."]
        .map(|text| [user(text), agent("That is done now.")]);
    assert_eq!(
        section(steps.as_flattened(), "The user's other words"),
        "- L1 “don't show toasts on save”"
    );
}

#[test]
fn what_a_program_adds_beside_the_users_words_is_no_rule() {
    assert_eq!(
        texts("<hint>\nAlways be brief.\n</hint>\nNever use <b> tags."),
        ["Never use <b> tags."]
    );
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
