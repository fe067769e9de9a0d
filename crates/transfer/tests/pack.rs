use std::io::Result;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use segue_session::{
    Actor, Event, Kind, Line, ParseResult, REDACTION_VERSION, Redacted, SessionName,
};
use segue_transfer::{PackManifest, PackReader, PackWriter, PackedEvent};

type Contents = (Vec<u8>, Vec<String>);

fn write((patch, texts): &Contents, name: &str) -> Result<Vec<u8>> {
    let session = SessionName::from_full(name);
    let manifest = PackManifest {
        session: session.clone(),
        handoff: String::new(),
        root: "/shop".into(),
        dismissed: Vec::new(),
        foreign_sessions: None,
        branch: None,
        base: None,
        patch: patch.clone(),
    };
    let mut writer = PackWriter::new(Vec::new(), manifest)?;
    writer.begin(&session)?;
    for (line, text) in (1..).zip(texts) {
        writer.event(&Redacted::stored(
            Event {
                line: Line(line),
                time: None,
                actor: Actor::Main,
                kind: Kind::PROMPT,
                text: text.into(),
            },
            REDACTION_VERSION,
        ))?;
    }
    writer.end(Redacted::new(ParseResult { last_line: Line(99), ..ParseResult::default() }))?;
    writer.finish()
}

fn read(bytes: &[u8]) -> Result<Contents> {
    let ((mut reader, manifest), mut texts) = (PackReader::new(bytes)?, Vec::new());
    while reader.next_session()?.is_some() {
        reader.events(|(PackedEvent::Current(event) | PackedEvent::Superseded(event))| {
            texts.push(event.text.into_owned())
        })?;
    }
    Ok((manifest.patch, texts))
}

#[test]
fn what_is_no_pack_of_this_format_is_refused_with_the_cause() -> Result<()> {
    let contents = (Vec::new(), vec!["one".into()]);
    let text =
        String::from_utf8_lossy(&zstd::decode_all(&*write(&contents, "pi:a")?)?).into_owned();
    let packed = |text: String| zstd::encode_all(text.as_bytes(), 1);
    for (bytes, cause) in [
        (b"# Handoff".to_vec(), "not a pack"),
        (packed(text.replace("pack/2", "pack/999"))?, "newer"),
        (packed(text.replace("one", "two"))?, "checksum"),
        (packed(text.replace("\"base\":null", "\"base\":\"--output=x\""))?, "damaged"),
        (packed(format!("\"segue.pack/1\"\n{}", " ".repeat(81 << 20)))?, "larger"),
        (write(&contents, "pi:../a b")?, "damaged"),
    ] {
        let error = read(&bytes).expect_err(cause).to_string();
        assert!(error.contains(cause), "{error}");
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_pack_is_read_as_it_was_written_or_not_at_all(contents: Contents, at: prop::sample::Index, flip in 1..=255u8) {
        let contents = (contents.0, contents.1.into_iter().take(9).collect());
        let mut bytes = write(&contents, "pi:a")?;
        prop_assert_eq!(&read(&bytes)?, &contents);
        let at = at.index(bytes.len());
        prop_assert!(read(&bytes[..at]).is_err());
        bytes[at] ^= flip;
        prop_assert!(read(&bytes).ok().is_none_or(|read| read == contents));
    }
}
