//! The classes of English words that the grammar refers to, in the form that `normalise` gives.

/// Declares a function that tells whether a word is in a class.
macro_rules! class {
    ($(#[$doc:meta])* $name:ident: $($word:literal)+) => {
        $(#[$doc])*
        pub(crate) fn $name(word: &str) -> bool {
            matches!(word, $($word)|+)
        }
    };
}

class! {
    /// It may stand before a command without changing it.
    is_filler: "also" "please" "pls" "plz" "just" "ok" "okay" "now" "btw" "oh" "yes" "yeah" "actually" "again" "hey" "kindly"
        "alright" "anyway" "sorry" "nope" "hmm" "ugh" "omg" "omfg" "wtf" "ffs"
}

class! {
    is_conjunction: "and" "but" "so" "then"
}

class! {
    /// It points at something outside the sentence.
    is_deictic: "it" "this" "that" "them" "these" "those" "they" "here" "there" "so" "both" "option" "something" "which"
}

class! {
    /// It singles out one thing.
    is_determiner: "the" "a" "an" "my" "our" "your" "its" "their" "another"
}

class! {
    is_quantifier: "all" "every" "each" "any" "everything" "anything"
}

class! {
    is_personal: "i" "we" "you" "he" "she" "im" "ive" "ill" "id" "were" "weve" "well" "youre" "youve" "thats" "theres"
}

class! {
    is_auxiliary: "is" "are" "was" "were" "be" "been" "has" "had" "does" "did" "will" "would" "isnt" "arent" "doesnt" "didnt"
}

class! {
    is_preposition: "to" "in" "on" "into" "onto" "for" "from" "with" "of" "at" "by" "through" "under" "up" "as" "via"
}

class! {
    /// A verb with which people ask for work.
    is_task_verb: "add" "answer" "ask" "build" "bump" "call" "change" "check" "commit" "create" "delete" "deploy" "document"
        "edit" "ensure" "explain" "fix" "follow" "format" "generate" "give" "implement" "include" "install" "keep" "leave" "let"
        "lint" "look" "make" "merge" "move" "name" "open" "prefix" "push" "put" "read" "rebase" "regenerate" "release" "remember"
        "remove" "rename" "replace" "reply" "respond" "revert" "review" "run" "show" "sign" "skip" "squash" "stop" "store"
        "tell" "test" "try" "update" "use" "verify" "write"
}

class! {
    /// It is common in directives, wherever it stands.
    is_directive_word: "always" "never" "must" "should" "shouldnt" "dont" "only" "want" "prefer" "rather" "instead" "better"
        "need" "needs" "keep" "avoid" "important" "allowed" "ensure" "use" "importance" "critical" "vital" "essential"
}

class! {
    /// A verb of knowing or feeling. After "don't" it reassures, or has only lost its "I".
    is_mental_verb: "know" "think" "see" "understand" "care" "like" "remember" "recall" "mind" "get" "have" "need" "want"
        "believe" "feel" "worry" "bother" "hesitate" "forget" "seem" "look" "work" "agree" "wait" "panic" "rush" "overthink"
}

class! {
    /// A verb that says what the agent may lay hands on, as opposed to what the product is to do.
    is_handling_verb: "touch" "modify" "edit" "alter" "delete" "overwrite" "rewrite" "reformat" "refactor" "revert"
        "run" "restart" "install" "upgrade" "downgrade" "bypass" "suppress" "mock" "fake" "kill" "hardcode" "hard-code" "spawn"
}

class! {
    /// A verb without which no work gets done.
    is_working_verb: "do" "make" "write" "edit" "change" "modify" "touch" "implement" "fix" "apply" "start" "run" "add" "update" "break"
}

class! {
    /// A verb that sends work out of the working tree.
    is_publishing_verb: "commit" "push" "force-push" "merge" "rebase" "amend" "squash" "deploy" "publish" "release" "ship"
}

class! {
    /// A verb for what the agent does to code, which with another object is the product's to do.
    is_authoring_verb: "add" "write" "create" "make" "introduce" "implement" "build" "generate" "leave" "put" "include" "mention" "use"
        "change" "update" "rename" "move" "remove" "break" "skip" "disable" "switch" "open" "read" "check" "store" "log" "expose" "regenerate" "verify"
}

class! {
    /// A noun for how software is made, as opposed to what it does. Its plural in "s" counts too.
    is_practice: "commit" "branch" "branches" "pr" "worktree" "co-author" "coauthor" "co-authored-by" "ci" "migration" "schema"
        "code" "function" "types" "imports" "exports" "global" "abstraction" "inheritance" "magic" "fallback" "workaround" "hack"
        "comments" "docstring" "docs" "documentation" "changelog" "changeset" "todos" "secret" "passwords" "credentials"
        "test" "mock" "linter" "lint" "formatter" "runner" "dependency" "dependencies" "deps" "library" "libraries" "plugins" "framework"
        "convention" "standards" "guidelines" "semicolons" "indentation" "spaces" "camelcase" "snake_case" "utc" "cents"
        "endpoint" "handler" "classes" "variables" "subagent" "sub-agent" "replies" "answers" "emoji" "jargon" "dashes"
}

class! {
    /// A noun for what is worked on, which a product may have too. Its plural in "s" counts.
    is_artifact: "file" "folder" "directory" "directories" "module" "package" "config" "configuration" "defaults" "env" "lockfile"
        "script" "readme" "fixture" "hooks" "logs" "api" "interface" "backend" "server" "database" "main" "master" "origin"
}

class! {
    is_package_manager: "npm" "pnpm" "yarn" "bun" "pip" "uv" "poetry" "conda" "gradle" "maven"
}

class! {
    /// Another program, language or database with which developers work.
    is_other_tool: "git" "gh" "docker" "podman" "sudo" "sed" "grep" "rg" "npx" "venv" "pytest" "jest" "vitest" "playwright" "eslint"
        "prettier" "biome" "ruff" "tailwind" "typescript" "javascript" "python" "rust" "sqlite" "postgres" "postgresql" "mysql" "redis"
}

class! {
    /// A common library whose name is no ordinary word.
    is_library: "axios" "lodash" "dayjs" "date-fns" "jquery" "zod" "prisma" "redux" "zustand" "vue" "svelte" "vite" "webpack"
        "httpx" "aiohttp" "pydantic" "sqlalchemy" "pathlib" "numpy" "pandas" "polars" "django" "fastapi" "unittest"
        "tokio" "serde" "thiserror" "reqwest" "sqlx" "gorm" "slog" "junit" "lombok" "rspec"
}

pub(super) fn is_tool(word: &str) -> bool {
    is_package_manager(word) || is_other_tool(word) || is_library(word)
}

class! {
    is_language: "english" "german" "french" "spanish" "portuguese" "italian" "dutch" "polish" "russian" "ukrainian" "turkish"
        "swedish" "chinese" "japanese" "korean" "vietnamese" "indonesian" "hindi" "arabic"
}

class! {
    /// A plural whose absence people report, or wave aside, rather than demand.
    is_symptom: "errors" "warnings" "failures" "issues" "problems" "bugs" "changes" "differences" "results" "matches" "updates"
        "regressions" "responses" "conflicts" "questions" "objections" "concerns" "worries" "thanks" "ideas"
}

class! {
    /// A system that others depend on.
    is_environment: "production" "prod" "staging"
}

class! {
    /// A name by which people speak of the listener, as when they dictate its instructions.
    is_agent_name: "claude" "codex" "gemini" "copilot" "opencode" "kiro"
}

class! {
    /// Before a comma or a colon, it gives the rest of the sentence to someone else.
    is_attribution: "say" "saying" "said" "says" "wrote" "writes" "suggested" "suggests" "recommends" "commented" "replied" "reads" "states"
}

class! {
    /// Before "rules", it does not say what they are the rules of.
    is_plain_modifier: "a" "few" "some" "my" "our" "the" "two" "three" "important" "critical" "strict" "key" "ground" "house"
        "hard" "general" "standing" "coding" "project"
}

class! {
    /// What "this" may point at from anywhere in a session.
    is_project: "repo" "repository" "project" "codebase" "team"
}

/// Whether it has the ending of a plural, or of a verb with a subject.
pub(super) fn ends_in_s(word: &str) -> bool {
    word.ends_with('s') && !["ss", "us", "is"].iter().any(|ending| word.ends_with(ending))
}

/// Whether a clause that begins with it has a subject, and so is no command.
pub(super) fn opens_subject(word: &str) -> bool {
    is_personal(word) || is_deictic(word) || is_determiner(word)
}

/// Whether it more often begins a command or a statement than goes on with one.
pub(crate) fn opens_clause(word: &str) -> bool {
    is_task_verb(word)
        || is_filler(word)
        || is_personal(word)
        || matches!(
            word,
            "no" | "do" | "avoid" | "prefer" | "only" | "then" | "it" | "its" | "this"
        )
        || matches!(word, "can" | "why" | "what" | "how" | "lets" | "thanks")
}

/// Whether it can be a verb in the imperative. Most words can, so this lists those that cannot.
pub(super) fn can_command(word: &str) -> bool {
    let is_past = (word.ends_with("ed") && !word.ends_with("eed") && word != "embed")
        || matches!(word, "seen" | "done" | "got" | "ran" | "saw" | "said" | "thought" | "heard");
    let is_function_word = opens_subject(word)
        || is_preposition(word)
        || (is_auxiliary(word) && word != "be")
        || matches!(word, "," | "off" | "true" | "false" | "null" | "empty");
    let is_idiom = matches!(word, "mind" | "know" | "get" | "have" | "forget" | "again" | "good");
    // "Bring" and "ping" have no syllable before the ending.
    let is_gerund =
        word.strip_suffix("ing").is_some_and(|stem| stem.contains(['a', 'e', 'i', 'o', 'u', 'y']));
    !is_past && !is_gerund && !is_function_word && !is_idiom && !ends_in_s(word)
}

/// The words up to the end of their first clause. People often leave out the comma there.
pub(super) fn clause<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    let ends = |word: &&str| matches!(*word, "," | "but" | "because" | "since" | "just" | "i");
    &words[..words.iter().position(ends).unwrap_or(words.len())]
}

/// Whether the words refer to something at hand: "the sidebar", "that page".
pub(super) fn points_at_something(words: &[&str]) -> bool {
    let is_at_hand = |word: &&str| matches!(*word, "the" | "a" | "an") || is_deictic(word);
    words.iter().any(is_at_hand) && !words.iter().any(|word| is_project(word))
}

/// The words from the first that is not an adverb.
pub(super) fn without_adverbs<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    let is_adverb = |word: &&&str| {
        let is_verb = matches!(**word, "apply" | "reply" | "supply" | "rely");
        matches!(**word, "just" | "even" | "much") || (word.ends_with("ly") && !is_verb)
    };
    &words[words.iter().take_while(is_adverb).count()..]
}

/// Whether it is one of the verbs, bare or with "ing" or "ed" on it.
pub(super) fn is_form_of(word: &str, is_verb: fn(&str) -> bool) -> bool {
    let Some(stem) = word.strip_suffix("ing").or(word.strip_suffix("ed")) else {
        return is_verb(word);
    };
    let undoubled = stem.strip_suffix(|_| true).unwrap_or(stem);
    is_verb(stem) || is_verb(undoubled) || is_verb(&format!("{stem}e"))
}
