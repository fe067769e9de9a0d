//! Values as people and agents type them, for every front end.

use segue_core::Agent;

use crate::failure::Failure;

/// Reads `4000`, `4,000` and `4k`.
pub(crate) fn parse_budget(text: &str) -> Result<usize, String> {
    let digits = text.replace([',', '_'], "");
    let (digits, unit) = match digits.strip_suffix(['k', 'K']) {
        Some(thousands) => (thousands, 1000),
        None => (&*digits, 1),
    };
    digits
        .parse::<usize>()
        .map(|count| count.saturating_mul(unit))
        .map_err(|_| "expected a number of tokens, such as 4000".into())
}

pub(crate) fn parse_agent(name: &str) -> Result<&'static Agent, String> {
    let names = || segue_core::AGENTS.map(|agent| agent.name).join(", ");
    segue_core::agent(name).ok_or_else(|| format!("the agents are {}", names()))
}

/// An agent filter that may have been left out.
pub(crate) fn optional_agent(name: Option<&str>) -> Result<Option<&'static Agent>, Failure> {
    let Some(name) = name else { return Ok(None) };
    Ok(Some(parse_agent(name).map_err(Failure::Usage)?))
}
