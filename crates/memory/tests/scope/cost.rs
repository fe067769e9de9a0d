use segue_handoff::Budget;
use segue_memory::{
    Access, Edit, FreshnessChecker, Nearby, RecallRequest, Wanted, corrections, edit_memory,
    recall, recollect,
};
use segue_search::Query;

use crate::{World, draft, record};

/// Any query that read one of the other project's rows would fail on it.
#[test]
fn a_hook_reads_no_memory_of_another_project() {
    let world = World::new();
    let own = record(&world.user("shop"), draft("Uploads are retried.", "project"));
    record(&world.user("blog"), draft("Uploads are resized.", "project"));
    let recollection = recollect(world.hook("shop").view(), Wanted::All, None, 1000).unwrap();
    let told = recollection.add_to(&mut String::new(), Budget::of_tokens(1000)).told;
    edit_memory(&world.user("shop"), &own, &Edit::of_text("Uploads are retried twice.".into()))
        .unwrap();

    let database = rusqlite::Connection::open(world.home.join(".segue/store/segue.db")).unwrap();
    let spoiled =
        database.execute("UPDATE memories SET id = 'm!', body = '!' WHERE id != ?", [&own]);
    assert_eq!(spoiled.unwrap(), 1);

    let hook = world.hook("shop");
    let view = hook.view();
    assert!(!recollect(view, Wanted::All, Some(&["up.rs".into()]), 1000).unwrap().is_empty());
    assert!(corrections(view, &told).unwrap()[0].line.contains("twice"));
    let query = &Query::parse("uploads");
    let request = RecallRequest {
        query,
        nearby: Nearby::default(),
        branch: None,
        all: false,
        limit: 5,
        is_wanted: &|_, _| true,
    };
    assert_eq!(
        recall(Access::new(view).unwrap(), &request, &mut FreshnessChecker::new(view))
            .unwrap()
            .len(),
        1
    );
}
