//! Lays out the o200k vocabulary as tables that need no loading.
//!
//! Tokenizer libraries parse the vocabulary at every start, which takes longer than the rest of a
//! typical handoff. `src/tokens/vocabulary.rs` reads what is written here.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use regex_syntax::hir::{Class, HirKind};

/// The number of ordinary tokens in o200k.
const TOKENS: u32 = 199_998;
const SLOTS: usize = 1 << 19;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let reference = tiktoken_rs::o200k_base()?;

    let mut bytes = Vec::new();
    let mut starts = vec![0];
    let mut slots = vec![u32::MAX; SLOTS];
    for rank in 0..TOKENS {
        let token = reference.decode_bytes(&[rank])?;
        let mut slot = xxhash_rust::xxh3::xxh3_64(&token) as usize % SLOTS;
        while slots[slot] != u32::MAX {
            slot = (slot + 1) % SLOTS;
        }
        slots[slot] = rank;
        bytes.extend(token);
        starts.push(u32::try_from(bytes.len())?);
    }
    let words = |numbers: &[u32]| numbers.iter().flat_map(|n| n.to_le_bytes()).collect::<Vec<_>>();
    fs::write(out.join("token_bytes"), bytes)?;
    fs::write(out.join("token_starts"), words(&starts))?;
    fs::write(out.join("token_slots"), words(&slots))?;
    fs::write(out.join("classes.rs"), classes()?)?;
    Ok(())
}

/// The character classes of o200k's splitting pattern, as sorted ranges.
fn classes() -> Result<String, Box<dyn Error>> {
    let mut ranges = Vec::new();
    for (name, pattern) in [
        ("Upper", r"[\p{Lu}\p{Lt}]"),
        ("Lower", r"\p{Ll}"),
        ("Caseless", r"[\p{Lm}\p{Lo}]"),
        ("Mark", r"\p{M}"),
        ("Number", r"\p{N}"),
        ("Space", r"\s"),
    ] {
        let HirKind::Class(Class::Unicode(class)) = regex_syntax::parse(pattern)?.into_kind()
        else {
            return Err(format!("{pattern} is not a class").into());
        };
        ranges.extend(class.iter().map(|range| (range.start() as u32, range.end() as u32, name)));
    }
    ranges.sort_unstable();
    let rows =
        ranges.iter().map(|(first, last, name)| format!("({first}, {last}, Class::{name}),"));
    Ok(format!("&[{}]", rows.collect::<String>()))
}
