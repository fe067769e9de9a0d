//! A point in the past, as people type it.

use std::str::FromStr;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, civil};

/// A time such as `3d`, `yesterday` or `2026-06-22`.
#[derive(Clone, Debug)]
pub(crate) enum Since {
    Exactly(Timestamp),
    /// In the user's time zone.
    Local(civil::DateTime),
    Ago(Span),
    DaysAgoAtMidnight(i64),
}

impl FromStr for Since {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let lowered = text.to_lowercase();
        match &*lowered {
            "today" => return Ok(Self::DaysAgoAtMidnight(0)),
            "yesterday" => return Ok(Self::DaysAgoAtMidnight(1)),
            _ => {}
        }
        if let Ok(time) = text.parse() {
            return Ok(Self::Exactly(time));
        }
        if let Ok(time) = text.parse() {
            return Ok(Self::Local(time));
        }
        // With the year first, no order of day and month is in doubt.
        for separator in ['-', '/', '.'] {
            if let Ok(date) = civil::Date::strptime(format!("%Y{separator}%m{separator}%d"), text)
                && date.year() >= 1970
            {
                return Ok(Self::Local(date.into()));
            }
        }
        if let Ok(span) = lowered.parse::<Span>() {
            return Ok(Self::Ago(span.abs()));
        }
        Err(
            "expected a span such as 2h or 3d, a date with the year first such as 2026-06-22, today or yesterday",
        )
    }
}

impl Since {
    pub(crate) fn resolve(&self, now: Timestamp) -> Timestamp {
        let now = || now.to_zoned_datetime(TimeZone::system());
        let time = match self {
            Self::Exactly(time) => return *time,
            Self::Local(time) => time.to_zoned_datetime(TimeZone::system()),
            Self::Ago(span) => now().checked_sub(*span),
            Self::DaysAgoAtMidnight(days) => {
                now().checked_sub(Span::new().days(*days)).and_then(|day| day.start_of_day())
            }
        };
        time.map_or(Timestamp::MIN, |time| time.timestamp())
    }
}
