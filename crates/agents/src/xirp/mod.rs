//! Xirp, which runs other agents in sessions of its own. `docs/formats.md` describes what it prints.

mod exchanges;
mod parsed;
mod programs;

use std::io;
use std::path::PathBuf;

use jiff::Timestamp;
use segue_session::{FileMetadata, Header, Line, SessionName, hash};

use crate::format::{Reads, Signature};
use crate::hosted::Hosted;
use crate::json::Fields;
use crate::transcript::Told;
use crate::{Agent, Checked, Environment, Format, Launch, ReadError, Transcript, document};

pub(crate) static AGENT: Agent = Agent {
    title: "Xirp",
    launch: Some(
        Launch::new(&["xirp"], &["session", "new", "--goal"], &[])
            .or_paste_into("the goal of a new session in Xirp"),
    ),
    variables: &["CHIRP_SQUAB_PATH"],
    usual_roots: "`xirp session list`",
    hosted,
    ..Agent::plain("xirp", &[&ASKED, &SAVED])
};

/// The format of a session that Xirp is asked for. Its path is that of the program that is asked.
static ASKED: Format = Format {
    is_resumable: false,
    ..Format::new(
        "`session-parse`",
        Checked::Docs,
        Signature::Asked,
        Reads::Whole(|transcript, out| {
            parsed::read(&programs::parse(&transcript.path, transcript.name.id())?, out)
        }),
    )
};

static SAVED: Format = Format {
    is_resumable: false,
    ..Format::new(
        "Its output, saved",
        Checked::Docs,
        Signature::Document(|session| session.string("schema").starts_with(parsed::SCHEMAS)),
        Reads::Whole(|transcript, out| parsed::read(&document::load(&transcript.path)?, out)),
    )
};

fn hosted(environment: &Environment, only: Option<&str>) -> Result<Vec<Hosted>, ReadError> {
    let squab = programs::squab(environment);
    // The list has been seen to lack sessions.
    if let Some((id, squab)) = only.zip(squab.clone()) {
        let own = id.to_owned();
        let transcript = Box::new(move || transcript(squab, &own, Header::default(), None));
        return Ok(vec![Hosted { id: id.into(), transcript, copy: None, earlier: None }]);
    }
    if only.is_some() {
        return Ok(Vec::new());
    }
    let Some(program) = programs::xirp(environment) else {
        return Ok(Vec::new());
    };
    let json = programs::list(&program).map_err(ReadError::io(&program))?;
    let each = |session: Fields<'_>| {
        let id = session.first(&["id"])?.into_owned();
        let header = Header {
            cwd: session.first(&["worktreePath"]).map(String::from),
            title: session.first(&["name"]).map(String::from),
            git_branch: session.first(&["branch"]).map(|name| (name.into_owned(), Line(1))),
            started: session.time("createdAt"),
            ..Header::default()
        };
        let times = ["lastMessageAt", "lastActivityAt", "updatedAt"].map(|name| session.time(name));
        let version = hash(&Vec::from_iter(session.0.iter().map(|(_, value)| value.get())));
        let listed =
            times.into_iter().flatten().max().map(|time| (file_metadata(version, 0), time));
        let own = session.first(&["cliSessionId", "originalCliSessionId"]);
        let squab = squab.clone();
        let program = program.clone();
        let own_id = id.clone();
        let no_squab = move || {
            let cause = "its session-parse is not where it usually is; name it in CHIRP_SQUAB_PATH";
            ReadError::io(&program)(io::Error::other(cause))
        };
        Some(Hosted {
            transcript: Box::new(move || {
                transcript(squab.ok_or_else(no_squab)?, &own_id, header, listed)
            }),
            copy: own.as_ref().map(|own| SessionName::new(&session.string("currentAgent"), own)),
            earlier: session
                .first(&["originalCliSessionId"])
                .filter(|first| Some(first) != own.as_ref())
                .map(String::from),
            id,
        })
    };
    Ok(sessions(&json).map_err(ReadError::io(&program))?.into_iter().filter_map(each).collect())
}

/// The transcript of one of Xirp's sessions. Where the list does not say when a session was last
/// active, only reading it shows a change.
fn transcript(
    squab: PathBuf,
    id: &str,
    header: Header,
    listed: Option<(FileMetadata, Timestamp)>,
) -> Result<Transcript, ReadError> {
    let read = || {
        let json = programs::parse(&squab, id).map_err(ReadError::io(&squab))?;
        let last = Fields::parse(&json).list("messages").pop().and_then(|last| last.time("ts"));
        Ok((file_metadata(hash(&json), json.len()), last.or(header.started).unwrap_or_default()))
    };
    let file_metadata = Some(listed.map_or_else(read, Ok)?);
    let own = Transcript::new(&AGENT, &ASKED, SessionName::new(AGENT.name, id), squab);
    Ok(Transcript { told: Some(Told { header, file_metadata }.into()), ..own })
}

fn sessions(json: &str) -> io::Result<Vec<Fields<'_>>> {
    let listed = serde_json::from_str(json).ok().or_else(|| Fields::parse(json).get("sessions"));
    listed.ok_or_else(|| crate::database::unfamiliar("its list of sessions is no list"))
}

/// Stand-in file metadata for a session that has no file. A session that has not been read counts
/// as a byte, since one of none would be passed over.
fn file_metadata(version: u64, bytes: usize) -> FileMetadata {
    FileMetadata { size: bytes.max(1) as u64, inode: version, changed: version }
}
