//! Erasing forgotten text while other processes use the store.

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::Connection;
use segue_session::SessionName;
use segue_store::{Error, Folder, Store};
use tempfile::TempDir;

/// The other checkpoint meets the test here twice: when it has begun, and when it may end.
static MEETING: Barrier = Barrier::new(2);

fn hold_checkpoint(_attempt: i32) -> bool {
    MEETING.wait();
    MEETING.wait();
    false
}

/// Every run may checkpoint as it ends, and SQLite's own timeout does not cover that lock.
#[test]
fn erasing_waits_for_another_checkpoint_until_its_timeout() {
    let folder = TempDir::new().unwrap();
    let store = Store::open(&Folder(folder.path().into())).unwrap();
    store.forget(&[SessionName::new("claude", "1")], Timestamp::UNIX_EPOCH).unwrap();

    // A checkpoint takes its own lock and then waits for the writer's, which is where it is held up.
    let connect = || Connection::open(folder.path().join("segue.db")).unwrap();
    let (writer, mut other) = (connect(), connect());
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    other.busy_handler(Some(hold_checkpoint)).unwrap();
    let checkpoint = thread::spawn(move || {
        other.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(())).unwrap();
    });
    MEETING.wait();
    writer.execute_batch("ROLLBACK").unwrap();

    assert!(matches!(store.erase(Duration::from_millis(20)), Err(Error::Busy)));

    thread::spawn(|| {
        thread::sleep(Duration::from_millis(500));
        MEETING.wait();
    });
    store.erase(Duration::from_secs(60)).unwrap();
    checkpoint.join().unwrap();
}
