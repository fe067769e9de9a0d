//! The schema, and how an older store is brought up to it.

use std::cmp::Ordering;

use rusqlite::{Connection, TransactionBehavior};

use crate::checkout_keys::file_unfiled_checkouts;
use crate::{Error, Result};

/// A store's format is the number of these that it has had. They are only ever added to.
pub(crate) const MIGRATIONS: &[Migration] = &[
    Migration { sql: include_str!("migrations/1.sql"), fill: |_| Ok(()) },
    Migration { sql: include_str!("migrations/2.sql"), fill: file_unfiled_checkouts },
];

/// The step from one format to the next.
#[derive(Clone, Copy)]
pub(crate) struct Migration {
    sql: &'static str,
    /// Fills the new tables with what SQL cannot work out.
    fill: fn(&Connection) -> Result<()>,
}

pub(crate) fn format(connection: &Connection) -> Result<u32> {
    Ok(connection.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

/// Whether it is a format of segue's that has a migration ahead of it.
pub(crate) fn is_older(format: u32) -> bool {
    (1..MIGRATIONS.len()).contains(&(format as usize))
}

pub(crate) fn refuse_newer(format: u32) -> Result<()> {
    if format as usize > MIGRATIONS.len() { Err(Error::Newer(format)) } else { Ok(()) }
}

/// Applies what a database in the format that was `seen` lacks, in one transaction.
pub(crate) fn migrate(
    connection: &mut Connection,
    migrations: &[Migration],
    seen: u32,
) -> Result<()> {
    match (seen as usize).cmp(&migrations.len()) {
        Ordering::Greater => return Err(Error::Newer(seen)),
        Ordering::Equal => return Ok(()),
        Ordering::Less => {}
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have done it first.
    for (migration, number) in migrations.iter().zip(1u32..).skip(format(&transaction)? as usize) {
        transaction.execute_batch(migration.sql)?;
        (migration.fill)(&transaction)?;
        transaction.pragma_update(None, "user_version", number)?;
    }
    Ok(transaction.commit()?)
}

/// Lets an older database be read as it is, by giving this connection a temporary table for each that it lacks.
pub(crate) fn add_stand_ins(connection: &Connection) -> Result<()> {
    // A temporary table cannot refer to a lasting one.
    connection.execute_batch("PRAGMA temp_store = memory; PRAGMA foreign_keys = off")?;
    let mut added = Vec::new();
    for statement in MIGRATIONS[1..].iter().flat_map(|migration| statements(migration.sql)) {
        let words: Vec<&str> = statement.split_whitespace().collect();
        match words[..] {
            ["CREATE", "TABLE", table, ..] if !connection.table_exists(Some("main"), table)? => {
                connection.execute_batch(&statement.replacen("TABLE", "TEMP TABLE", 1))?;
                added.push(table.to_owned());
            }
            ["CREATE", "INDEX", _, "ON", table, ..] if added.iter().any(|name| name == table) => {
                connection.execute_batch(&statement)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Like [`add_stand_ins`], and fills them as the migrations would.
pub(crate) fn imitate_migration(connection: &Connection) -> Result<()> {
    add_stand_ins(connection)?;
    for migration in MIGRATIONS {
        (migration.fill)(connection)?;
    }
    Ok(())
}

/// A migration's statements, without their comments.
fn statements(sql: &str) -> Vec<String> {
    let lines = sql.lines().map(|line| line.split_once("--").map_or(line, |(code, _)| code));
    lines.collect::<Vec<_>>().join("\n").split(';').map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn migrations_keep_rows_and_apply_whole_or_not_at_all() {
        let mut connection = Connection::open_in_memory().unwrap();
        migrate(&mut connection, MIGRATIONS, 0).unwrap();
        connection.execute("INSERT INTO forgotten VALUES ('pi:a', 1)", []).unwrap();
        let now = format(&connection).unwrap();
        let step = |sql| Migration { sql, fill: |_| Ok(()) };
        let next =
            [MIGRATIONS, &[step("ALTER TABLE forgotten ADD why TEXT DEFAULT 'asked'")]].concat();

        assert!(migrate(&mut connection, &[&next[..], &[step("NOT SQL")]].concat(), now).is_err());
        assert_eq!(format(&connection).unwrap(), now);

        migrate(&mut connection, &next, now).unwrap();
        let why: String =
            connection.query_row("SELECT why FROM forgotten", [], |row| row.get(0)).unwrap();
        assert_eq!((format(&connection).unwrap(), &*why), (now + 1, "asked"));
        assert!(matches!(migrate(&mut connection, MIGRATIONS, now + 1), Err(Error::Newer(_))));
    }
}
