//! The languages whose symbols are found by parsing.

use tree_sitter::Language;

/// A tree-sitter grammar.
pub(crate) struct Grammar {
    pub(crate) language: Language,
    pub(crate) has_optional_semicolons: bool,
}

/// The language has a grammar, which this build leaves out.
struct NotBuilt;

/// A grammar that only the `all-grammars` feature builds.
macro_rules! optional {
    ($language:path) => {{
        #[cfg(feature = "all-grammars")]
        let language = Ok($language.into());
        #[cfg(not(feature = "all-grammars"))]
        let language = Err(NotBuilt);
        language
    }};
}

pub(crate) fn of(path: &str) -> Option<Grammar> {
    let extension = extension(path)?;
    Some(Grammar {
        language: language(&extension)?.ok()?,
        has_optional_semicolons: extension.contains("js")
            || extension.contains("ts")
            || extension == "go",
    })
}

/// Whether a full build would parse this file, and this build cannot.
pub(crate) fn is_left_out(path: &str) -> bool {
    matches!(extension(path).as_deref().and_then(language), Some(Err(NotBuilt)))
}

fn extension(path: &str) -> Option<String> {
    Some(path.rsplit_once('.')?.1.to_ascii_lowercase())
}

fn language(extension: &str) -> Option<Result<Language, NotBuilt>> {
    Some(match extension {
        "c" => Ok(tree_sitter_c::LANGUAGE.into()),
        "cc" | "cpp" | "cxx" | "h" | "hh" | "hpp" => optional!(tree_sitter_cpp::LANGUAGE),
        "cs" => optional!(tree_sitter_c_sharp::LANGUAGE),
        "go" => Ok(tree_sitter_go::LANGUAGE.into()),
        "java" => optional!(tree_sitter_java::LANGUAGE),
        "js" | "jsx" | "mjs" | "cjs" => Ok(tree_sitter_javascript::LANGUAGE.into()),
        "php" => optional!(tree_sitter_php::LANGUAGE_PHP),
        "py" | "pyi" => Ok(tree_sitter_python::LANGUAGE.into()),
        "rb" => optional!(tree_sitter_ruby::LANGUAGE),
        "rs" => Ok(tree_sitter_rust::LANGUAGE.into()),
        "ts" | "mts" | "cts" => Ok(tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()),
        "tsx" => Ok(tree_sitter_typescript::LANGUAGE_TSX.into()),
        _ => return None,
    })
}
