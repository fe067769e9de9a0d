//! What each key does. The same table is shown on screen.

use ratatui::crossterm::event::{Event, KeyCode, KeyEventKind, KeyModifiers};
use segue_memory::Curation;

use self::Action::*;

/// The part of the picker that takes the keys.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Sessions,
    Searching,
    /// An agent is being chosen.
    Agents,
    Transcript,
    Memories,
    Editing,
    Forgetting,
}

/// What a key asks for.
#[derive(Clone)]
pub(super) enum Action {
    Move(isize),
    /// By so many screens.
    Page(isize),
    Open,
    Back,
    Quit,
    Search,
    Type(Event),
    HandOff,
    Choose(usize),
    CopyHandoff,
    Resume,
    NextAgent,
    Widen,
    Memories,
    Refresh,
    /// To the next of the user's turns in that direction.
    Turn(isize),
    Unfold,
    Curate(Curation),
    Pin,
    Edit,
    Forget,
}

/// A key as it is shown, what it does, and its action. Those with no action are moves, which
/// [`action`] knows.
type Binding = (&'static str, &'static str, Option<Action>);

pub(super) fn bindings(mode: Mode) -> Vec<Binding> {
    let select = ("↑↓", "select", None);
    let quit = ("q", "quit", Some(Quit));
    match mode {
        Mode::Sessions => vec![
            select,
            ("Enter", "read", Some(Open)),
            ("/", "search", Some(Search)),
            ("h", "hand off", Some(HandOff)),
            ("c", "copy", Some(CopyHandoff)),
            ("r", "resume", Some(Resume)),
            ("PgDn", "scroll", None),
            ("a", "agent", Some(NextAgent)),
            ("p", "all projects", Some(Widen)),
            ("m", "memory", Some(Memories)),
            ("F5", "refresh", Some(Refresh)),
            quit,
        ],
        Mode::Searching => {
            vec![select, ("Enter", "done", Some(Open)), ("Esc", "clear", Some(Back))]
        }
        Mode::Agents => vec![
            ("1-9", "start that agent", None),
            select,
            ("Enter", "start", Some(Open)),
            ("Esc", "cancel", Some(Back)),
        ],
        Mode::Transcript => vec![
            ("↑↓", "move", None),
            ("PgDn", "page", None),
            ("Enter", "fold", Some(Open)),
            ("o", "fold all", Some(Unfold)),
            ("n", "next turn", Some(Turn(1))),
            ("p", "previous", Some(Turn(-1))),
            ("Home End", "ends", None),
            ("Esc", "back", Some(Back)),
            quit,
        ],
        Mode::Memories => vec![
            select,
            ("a", "accept", Some(Curate(Curation::Accept))),
            ("r", "reject", Some(Curate(Curation::Reject))),
            ("i", "pin", Some(Pin)),
            ("e", "edit", Some(Edit)),
            ("x", "forget", Some(Forget)),
            ("Enter", "source", Some(Open)),
            ("PgDn", "scroll", None),
            ("p", "all projects", Some(Widen)),
            ("Esc", "sessions", Some(Back)),
            quit,
        ],
        Mode::Editing => vec![("Enter", "save", Some(Open)), ("Esc", "cancel", Some(Back))],
        Mode::Forgetting => vec![
            ("y", "forget it for good", Some(Curate(Curation::Forget))),
            ("n", "keep it", Some(Back)),
            ("Esc", "cancel", Some(Back)),
        ],
    }
}

pub(super) fn action(mode: Mode, event: Event) -> Option<Action> {
    let is_typing = matches!(mode, Mode::Searching | Mode::Editing);
    let Some(key) = event.as_key_event().filter(|key| key.kind != KeyEventKind::Release) else {
        // Pasted text is never taken for keys.
        return if is_typing && event.is_paste() { Some(Type(event)) } else { None };
    };
    let name = match key.code {
        KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => return Some(Quit),
        KeyCode::Up => return Some(Move(-1)),
        KeyCode::Down => return Some(Move(1)),
        KeyCode::PageUp => return Some(Page(-1)),
        KeyCode::PageDown => return Some(Page(1)),
        KeyCode::Enter => "Enter".into(),
        KeyCode::Esc => "Esc".into(),
        _ if is_typing => return Some(Type(event)),
        _ if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => return None,
        KeyCode::Char('k') => return Some(Move(-1)),
        KeyCode::Char('j') => return Some(Move(1)),
        KeyCode::Char('b') => return Some(Page(-1)),
        KeyCode::Char(' ') => return Some(Page(1)),
        KeyCode::Home | KeyCode::Char('g') => return Some(Move(isize::MIN)),
        KeyCode::End | KeyCode::Char('G') => return Some(Move(isize::MAX)),
        KeyCode::Char(digit @ '1'..='9') if mode == Mode::Agents => {
            return Some(Choose(digit as usize - '1' as usize));
        }
        other => other.to_string(),
    };
    match bindings(mode).into_iter().find(|(own, ..)| *own == name) {
        Some((.., Some(action))) => Some(action),
        _ if key.code == KeyCode::Esc => Some(Back),
        _ => None,
    }
}
