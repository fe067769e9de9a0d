//! What the configuration keeps on this machine, or off it. A pattern names paths here, and a project has other
//! paths elsewhere, so each clone that a pattern covers stands for its whole project.

use foldhash::HashSet;
use segue_repo::Checkout;
use segue_session::SessionName;
use segue_store::Store;

use segue_config::Exclusions;
use segue_history::History;
use segue_history::Result;
use segue_history::Sessions;

/// How far below a pattern's folder clones are looked for.
const MAX_DEPTH: usize = 3;

pub(super) struct Withheld<'a> {
    history: &'a History,
    pub(super) patterns: &'a Exclusions,
    clones: Vec<Checkout>,
}

impl<'a> Withheld<'a> {
    pub(super) fn new(
        history: &'a History,
        patterns: &'a Exclusions,
        store: &Store,
    ) -> Result<Self> {
        let mut clones = Vec::from_iter(
            store.checkouts()?.into_values().filter(|checkout| patterns.cover_checkout(checkout)),
        );
        for folder in patterns
            .patterns
            .iter()
            .map(|pattern| history.view().invocation.environment.expand(pattern.trim().as_ref()))
        {
            let mut walk = walkdir::WalkDir::new(&folder).max_depth(MAX_DEPTH).into_iter();
            while let Some(found) = walk.next().filter(|_| folder.is_absolute()) {
                if let Some(found) = found.ok().filter(|found| {
                    found.file_type().is_dir() && found.path().join(".git").exists()
                }) {
                    clones.push(Checkout::of(found.path()));
                    walk.skip_current_dir();
                }
            }
        }
        clones.retain(Checkout::is_repository);
        Ok(Self { history, patterns, clones })
    }

    pub(super) fn covers(&self, checkout: &Checkout) -> bool {
        self.patterns.cover_checkout(checkout)
            || self.clones.iter().any(|clone| self.history.view().is_same_project(clone, checkout))
    }

    /// Those that cover no project or session in the store.
    pub(super) fn idle_patterns(&self, catalog: &Sessions, store: &Store) -> Result<Vec<String>> {
        let (checkouts, mut idle) = (store.checkouts()?, Vec::new());
        let is_stored = |name| catalog.get(&name).is_some_and(|entry| entry.skip.is_none());
        for pattern in self.patterns.apart(&self.history.view().invocation.environment) {
            let alone = Withheld::new(self.history, &pattern, store)?;
            if !checkouts.values().any(|checkout| alone.covers(checkout))
                && !alone.sessions(catalog, store)?.into_iter().any(is_stored)
            {
                idle.extend(pattern.patterns);
            }
        }
        Ok(idle)
    }

    /// A session and its subagents quote each other, so each that is covered takes the others with it.
    pub(super) fn sessions(
        &self,
        catalog: &Sessions,
        store: &Store,
    ) -> Result<HashSet<SessionName>> {
        if self.patterns.patterns.is_empty() {
            return Ok(HashSet::default());
        }
        let (mut checkouts, mut visitors) = (store.checkouts()?, HashSet::default());
        checkouts.retain(|_, checkout| self.covers(checkout));
        for checkout in checkouts.keys() {
            visitors.extend(store.visitors(*checkout)?);
        }
        let mut names = HashSet::default();
        for session in catalog.iter() {
            let is_in = |checkout| checkouts.contains_key(&checkout);
            if session.skip == Some(segue_history::Skip::Excluded)
                || self.history.view().is_excluded(session, self.patterns)?
                || session.stored.as_ref().is_some_and(|stored| {
                    visitors.contains(&stored.id) || stored.checkout.is_some_and(is_in)
                })
            {
                names.insert(session.name.clone());
            }
        }
        let pairs = Vec::from_iter(
            catalog.iter().filter_map(|entry| Some([entry.name.clone(), entry.parent()?])),
        );
        while let joined @ [_, ..] = &Vec::from_iter(
            pairs.iter().filter(|[a, b]| names.contains(a) != names.contains(b)),
        )[..]
        {
            names.extend(joined.iter().copied().flatten().cloned());
        }
        Ok(names)
    }
}
