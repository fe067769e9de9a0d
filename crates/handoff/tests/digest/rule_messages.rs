//! Rules within a message: lists, wrapped lines, quotations, pastes and long prompts.

use crate::*;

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
