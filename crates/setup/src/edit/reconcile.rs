//! Works out what one file is to hold, once some claims on it go and others come.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::fragment::{hook_in, is_segue};
use super::ledger::Backup;
use super::{Claim, Contents, EditError, Fragment, Ledger, Presence, Result, disk};

/// One file's contents at three times, and the claims that will hold on it.
pub(super) struct Reconciled<'a, Owner> {
    /// As it would be without segue.
    pub(super) original: Contents,
    pub(super) now: Contents,
    pub(super) planned: Contents,
    pub(super) claims: Vec<&'a Claim<Owner>>,
}

/// Drops the file's claims whose owners `gives_up` names, and adds the `wanted` ones.
pub(super) fn reconcile<'a, Owner: PartialEq + Serialize + DeserializeOwned>(
    ledger: &'a Ledger<Owner>,
    file: &Path,
    gives_up: &impl Fn(&Owner) -> bool,
    wanted: &[&'a Claim<Owner>],
) -> Result<Reconciled<'a, Owner>> {
    let now = Contents::open(file)?;
    let original = match ledger.existed.get(file) {
        Some(true) => now.holding(disk::read(&ledger.backup(file, Backup::Original))?),
        Some(false) => now.holding(None),
        None => without_adopted(&now, wanted)?,
    };
    let old: Vec<&Claim<Owner>> = ledger.claims_on(file).collect();
    let mut claims = old.clone();
    claims.retain(|claim| !gives_up(&claim.owner));

    let mut planned = now.clone();
    for claim in wanted {
        let fragment = &claim.fragment;
        let mut replaced = fragments_of(&old);
        replaced.retain(|other| other.shares_slot(fragment));
        if replaced.is_empty() {
            // What was there already is not segue's to remove.
            if now.presence(fragment)? == Presence::Current && !claim.is_adopted {
                continue;
            }
            refuse_if_foreign(fragment, &now)?;
        }
        planned = planned
            .without_all(&dropped_members(&replaced, fragment), &original)?
            .with(fragment)?;
        claims.retain(|other| other.owner != claim.owner || !other.fragment.shares_slot(fragment));
        claims.push(claim);
    }

    let mut given_up = fragments_of(&old);
    given_up.retain(|fragment| claims.iter().all(|kept| !kept.fragment.shares_slot(fragment)));
    planned = remove(planned, &given_up, &original)?;

    let is_released = claims.is_empty() && !old.is_empty() && now.bytes.is_some();
    if is_released && has_nothing_of_the_users(&planned, &given_up, &original) {
        planned = original.clone();
    }
    Ok(Reconciled { original, now, planned, claims })
}

fn fragments_of<'a, Owner>(claims: &[&'a Claim<Owner>]) -> Vec<&'a Fragment> {
    claims.iter().map(|claim| &claim.fragment).collect()
}

/// A file that the ledger does not know, less the fragments that segue is taken to have written.
fn without_adopted<Owner>(now: &Contents, wanted: &[&Claim<Owner>]) -> Result<Contents> {
    let absent = now.holding(None);
    let adopted = wanted
        .iter()
        .filter(|claim| claim.is_adopted && refuse_if_foreign(&claim.fragment, now).is_ok())
        .map(|claim| &claim.fragment);
    let rest = now.clone().without_all(adopted, &absent)?;
    Ok(if rest.bytes != now.bytes && rest.is_blank() { absent } else { rest })
}

/// The members that earlier versions of a fragment had, and that the new one lacks.
fn dropped_members(earlier: &[&Fragment], new: &Fragment) -> Vec<Fragment> {
    let kept = new.members();
    let members = earlier.iter().flat_map(|fragment| fragment.members());
    members.filter(|member| kept.iter().all(|kept| !kept.shares_slot(member))).collect()
}

/// Takes the fragments out. Scaffolds go only if nothing else would be left.
fn remove(contents: Contents, fragments: &[&Fragment], original: &Contents) -> Result<Contents> {
    let (scaffolds, others): (Vec<&Fragment>, Vec<&Fragment>) =
        fragments.iter().partition(|fragment| fragment.is_scaffold());
    let rest = contents.without_all(others, original)?;
    let bare = rest.clone().without_all(scaffolds, original)?;
    Ok(if bare.is_blank() { bare } else { rest })
}

/// Whether a file that has lost all of segue's fragments may be restored from its backup, byte for byte.
fn has_nothing_of_the_users(rest: &Contents, removed: &[&Fragment], original: &Contents) -> bool {
    if original.bytes.is_none() && rest.is_blank() {
        return true;
    }
    if matches!(removed, [Fragment::File { .. }, ..]) {
        return rest.bytes.is_none();
    }
    // If the same edits lead here from the original, nobody else has touched the file.
    let added = removed.iter().copied().try_fold(original.clone(), Contents::with);
    let replayed = added.and_then(|added| remove(added, removed, original));
    replayed.is_ok_and(|replayed| replayed.bytes == rest.bytes)
}

/// Fails if something that is not segue's is in the fragment's slot. An older fragment of segue's may be replaced.
fn refuse_if_foreign(fragment: &Fragment, contents: &Contents) -> Result<()> {
    if contents.presence(fragment)? != Presence::Differs {
        return Ok(());
    }
    match fragment {
        Fragment::File { .. } => Err(EditError::Unusable("segue did not write it".into())),
        Fragment::Member { path, .. } if !contents.at(path)?.is_some_and(runs_segue) => Err(
            EditError::Unusable(format!("{} is there already, and is not segue's", path.join("."))),
        ),
        _ => Ok(()),
    }
}

/// Whether the settings of a hook or an MCP server start segue.
fn runs_segue(server: &Value) -> bool {
    let lists = ["command", "args"].into_iter().filter_map(|key| server[key].as_array()).flatten();
    let mut words = [&server["command"]].into_iter().chain(lists).filter_map(Value::as_str);
    hook_in(server).is_some() || (server["url"].is_null() && words.any(is_segue))
}
