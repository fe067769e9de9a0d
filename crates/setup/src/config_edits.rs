//! Changes to the user's configuration, which says where segue is enabled and for which agents.

use serde_json::Value;

use crate::context::{Context, Owner};
use crate::edit::{EditPlan, Fragment};
use crate::error::SetupError;

/// Keys to set and to remove. Each is named by its path from the top of the file.
#[derive(Default)]
pub(crate) struct ConfigEdits {
    set: Vec<Fragment>,
    remove: Vec<Fragment>,
}

impl ConfigEdits {
    pub(crate) fn set(&mut self, path: &[&str], value: impl Into<Value>) {
        self.set.push(member(path, value.into()));
    }

    pub(crate) fn remove(&mut self, path: &[&str]) {
        self.remove.push(member(path, Value::Null));
    }

    /// Sets a list, or removes it if it is empty.
    pub(crate) fn set_list(&mut self, path: &[&str], names: impl IntoIterator<Item: Into<String>>) {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        if names.is_empty() { self.remove(path) } else { self.set(path, names) }
    }

    pub(crate) fn add_to(
        self,
        plan: &mut EditPlan<Owner>,
        context: &Context<'_>,
    ) -> Result<(), SetupError> {
        let path = &context.invocation.config.path;
        plan.add_own(path, &self.set, &self.remove)
            .map_err(|cause| SetupError::OwnFile { path: path.clone(), cause })
    }
}

/// This project's key under `projects`, spelled as the configuration has it if it is there already.
pub(crate) fn project_key(context: &Context<'_>) -> String {
    match context.invocation.config.project(&context.invocation.cwd) {
        Some((key, _)) => key.clone(),
        None => context.project.main_root().to_string_lossy().into_owned(),
    }
}

fn member(path: &[&str], value: Value) -> Fragment {
    Fragment::Member { path: path.iter().map(|key| (*key).to_owned()).collect(), value }
}
