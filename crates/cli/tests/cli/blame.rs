use insta::assert_snapshot;
use serde_json::json;

use crate::story::number;
use crate::world::World;

/// Two sessions each add a line to `cart.py` and a third only looks. The first commits by itself.
fn world() -> World {
    let world = World::new();
    let commit = |time, text: &str, message| {
        world.write("shop/cart.py", text);
        world.git("shop", time, &["add", "."]);
        world.git("shop", time, &["commit", "-q", "-m", message]);
    };
    world.git("shop", "2026-01-01T00:00:00Z", &["init", "-q"]);
    commit("2026-06-01T10:01:11Z", "total = sum(prices)\n}\n", "Add the total");
    commit("2026-06-02T12:00:00Z", "total = sum(prices)\n}\ntotal -= discount\n", "Add discounts");
    let first = world
        .story(1, "shop")
        .at("2026-06-01T10:00:00Z")
        .user("Compute the total of the cart.")
        .agent("In cart.py?")
        .user("yes")
        .edit("cart.py", "", "total = sum(prices)\n}")
        .agent("Committing.")
        .run("git commit -qam 'Add the total'", "")
        .save();
    first.fork(4).user("Try something else instead.").save();
    world
        .story(2, "shop")
        .at("2026-06-02T10:00:00Z")
        .user("Take the discount off the total.")
        .edit("cart.py", "total = sum(prices)", "total = sum(prices)\ntotal -= discount")
        .save();
    world
        .story(3, "shop")
        .user("What is in the cart?")
        .run("cat cart.py", "total -= discount")
        .save();
    world
}

fn blamed(world: &World, target: &str) -> Vec<String> {
    let blame = world.json(&["-C", "shop", "blame", target]);
    let sessions = blame["sessions"].as_array().unwrap().iter();
    sessions
        .map(|session| {
            format!("{} {}", number(&session["session"]), session["basis"].as_str().unwrap())
        })
        .collect()
}

#[test]
fn a_file_a_line_and_a_commit_lead_to_their_sessions() {
    let world = world();
    assert_eq!(blamed(&world, "cart.py"), ["2 edited", "1 edited"]);
    assert_eq!(blamed(&world, "cart.py:1"), ["1 wrote_line"]);
    assert_eq!(blamed(&world, "cart.py:2"), ["1 committed"]);
    assert_eq!(blamed(&world, "./cart.py:3:7"), ["2 wrote_line"]);
    assert_eq!(blamed(&world, "HEAD"), ["2 edited_for_commit"]);
    assert_eq!(blamed(&world, "HEAD~1"), ["1 committed"]);
    let change = &world.json(&["-C", "shop", "blame", "cart.py:1"])["sessions"][0]["changes"][0];
    assert_eq!(change["request"], json!({"line": 1, "text": "Compute the total of the cart."}));
    assert_snapshot!("blame", world.transcript(&["-C", "shop", "blame", "HEAD~1"]));
}

#[test]
fn a_renamed_file_keeps_its_sessions() {
    let world = world();
    world.git("shop", "2026-07-01T00:00:00Z", &["mv", "cart.py", "basket.py"]);
    world.git("shop", "2026-07-01T00:00:00Z", &["commit", "-q", "-m", "Rename"]);
    assert_eq!(blamed(&world, "basket.py"), ["2 edited", "1 edited"]);
    assert_eq!(blamed(&world, "cart.py"), ["2 edited", "1 edited"]);
    assert_eq!(blamed(&world, "basket.py:3"), ["2 wrote_line"]);
}

#[test]
fn what_is_not_there_is_named() {
    let world = world();
    world.write("shop/untouched.py", "");
    let code = |target| world.segue(&["-C", "shop", "blame", "--", target]).code;
    assert_eq!(
        [code("untouched.py"), code("cart.py:9"), code("nothing.py"), code("--output=x")],
        [0, 2, 3, 3]
    );
}

#[test]
fn writing_a_file_again_does_not_write_the_lines_that_it_had() {
    let world = world();
    let input =
        json!({"file_path": world.home.join("shop/cart.py"), "content": "total = sum(prices)\n"});
    world
        .story(5, "shop")
        .at("2026-07-01T00:00:00Z")
        .user("Tidy it.")
        .call("Write", input, "")
        .save();
    assert_eq!(blamed(&world, "cart.py:1"), ["1 wrote_line"]);
}
