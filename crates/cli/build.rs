//! Packs the binary's relocations where the system's loader can read them so.
//!
//! The loader goes through about 100,000 of them at every start, which a hook's user waits for.

use std::env;
use std::process::Command;

/// The first glibc that reads packed relocations. With an older one the binary would not start.
const FIRST_GLIBC: (u32, u32) = (2, 36);

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").unwrap_or_default();
    let is_for_this_machine = env::var("HOST").is_ok_and(|host| host == target);
    if is_for_this_machine && target.ends_with("-linux-gnu") && glibc_version() >= Some(FIRST_GLIBC)
    {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc_version() -> Option<(u32, u32)> {
    let output = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    let mut numbers = text.trim().strip_prefix("glibc ")?.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}
