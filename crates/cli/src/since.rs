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
    type Err = String;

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
            if let Some(count) = count_of_capital_m(text) {
                return Err(format!(
                    "{count}M could mean minutes or months: write {count}m for minutes, or {count}mo for months"
                ));
            }
            return Ok(Self::Ago(span.abs()));
        }
        Err(
            "expected a span such as 2h or 3d, a date with the year first such as 2026-06-22, today or yesterday".into(),
        )
    }
}

/// The 6 of `6M` or `1Y6M`, where many programs mean months. After hours or in ISO 8601 it is in no doubt.
fn count_of_capital_m(span: &str) -> Option<&str> {
    let (before, after) = span.split_once('M')?;
    if after.starts_with(char::is_alphabetic) || before.contains(['h', 'H', 'p', 'P']) {
        return None;
    }
    before.trim_end().rsplit(|c: char| !c.is_ascii_digit()).next()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capital_m_is_refused_only_where_it_could_mean_either() {
        for typed in ["6M", " 6 M", "6M ago", "-6M", "1Y6M", "1y 6M"] {
            let error = typed.parse::<Since>().unwrap_err();
            assert!(error.contains("6m for minutes, or 6mo for months"), "{typed}: {error}");
        }
        for (typed, months, minutes) in [
            ("6m", 0, 6),
            ("6MO", 6, 0),
            ("6 Months", 6, 0),
            ("6Min", 0, 6),
            ("1H6M", 0, 6),
            ("P6M", 6, 0),
        ] {
            let Ok(Since::Ago(span)) = typed.parse() else { panic!("{typed} is no span") };
            assert_eq!((span.get_months(), span.get_minutes()), (months, minutes), "{typed}");
        }
    }
}
