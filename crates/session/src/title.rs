//! A session's title, and where it came from.

/// One line that names a session's work.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Title {
    /// `None` if nothing names the work.
    pub text: Option<String>,
    /// Set if the text is that of the work that the session took over.
    pub inherited: Option<InheritedTitle>,
}

/// What is needed to show a title without the words of the sessions that it came from.
#[derive(Clone, Debug, PartialEq)]
pub struct InheritedTitle {
    /// Those sessions, by the names that a document printed.
    pub sessions: Vec<String>,
    /// The title from the session's own words.
    pub own: Option<String>,
}
