use std::cell::Cell;
use std::fs;

use segue_models::embed::Published;

use crate::mock::{Mock, reply};

static MODEL: Published = Published {
    name: "tiny",
    repository: "acme/tiny",
    revision: "r1",
    files: &[(
        "config.json",
        6,
        "bef57ec7f53a6d40beb640a780a639c83bc29ac8a9816f1fc6c5c6dcd93c4721",
    )],
    floor: 0.0,
};

#[test]
fn a_download_goes_on_where_it_stopped() {
    // The second server knows no ranges.
    for rest in [reply(206, "def"), reply(200, "abcdef")] {
        let folder = tempfile::tempdir().unwrap();
        let told = Cell::new(0);
        let progress = |bytes| told.set(told.get() + bytes);
        let broken = Mock::new(&[reply(200, "abc"), reply(503, "")]);
        let error = MODEL.download(&broken.address, folder.path(), &progress).unwrap_err();
        assert!(error.hint.contains("goes on from there"));
        assert_eq!(MODEL.missing_bytes(folder.path()), Some(3));

        let hub = Mock::new(&[rest]);
        MODEL.download(&hub.address, folder.path(), &progress).unwrap();
        let seen = &hub.seen()[0];
        assert_eq!(
            (&*seen.path, &*seen.headers["range"]),
            ("/acme/tiny/resolve/r1/config.json", "bytes=3-")
        );
        assert_eq!((MODEL.missing_bytes(folder.path()), told.get()), (None, 6));
    }
}

#[test]
fn a_file_that_fails_its_checksum_is_never_used() {
    let folder = tempfile::tempdir().unwrap();
    let hub = Mock::new(&[reply(200, "abcxyz")]);
    let error = MODEL.download(&hub.address, folder.path(), &|_| ()).unwrap_err();
    assert!(error.to_string().contains("fails its checksum"), "{error}");
    assert_eq!(MODEL.missing_bytes(folder.path()), Some(6));

    for (text, missing) in [("abcdef", None), ("abcxyz", Some(6))] {
        fs::write(folder.path().join("config.json"), text).unwrap();
        MODEL.discard_damaged(folder.path()).unwrap();
        assert_eq!(MODEL.missing_bytes(folder.path()), missing);
    }
}
