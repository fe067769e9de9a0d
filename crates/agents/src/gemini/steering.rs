//! What Gemini CLI slips into a turn: words typed meanwhile, and the end of background commands.

use segue_session::{Kind, Notice, Outcome, paths};

use crate::background::{Background, TaskId};
use crate::markup::{number_after, take_elements};
use crate::output::Output;

/// How such a message begins, up to its content. Gemini's own instructions follow the content.
const OPENING: &str = "User steering update:\n<user_input>";

/// Reads a steering message. Returns false if the message is of another kind.
pub(super) fn read(message: &str, commands: &mut Background, out: &mut Output<'_>) -> bool {
    let content = message.strip_prefix(OPENING).and_then(|rest| rest.rsplit_once("</user_input>"));
    let Some((content, _)) = content else { return false };
    let has_news = content.contains("[Background command completed");
    let (typed, news) =
        if has_news { take_elements(content, "output") } else { (content.into(), Vec::new()) };
    for news in news {
        let (status, output) = news.split_once(".log]").unwrap_or((news, ""));
        let process = process(paths::name(status), "background-");
        // It says "successfully" whatever the exit code was.
        let outcome = if status.contains("completed with error") {
            Outcome::Failed(None)
        } else {
            Outcome::Unknown
        };
        if !process.is_some_and(|process| commands.report(process, outcome, output.trim(), out)) {
            out.notice(Notice::Context, news);
        }
    }
    out.human(Kind::MID_TURN, &typed);
    true
}

/// The process whose id follows the label.
pub(super) fn process(text: &str, label: &str) -> Option<TaskId> {
    number_after(text, label).map(|id| TaskId::of(&id.to_string()))
}
