//! Which nodes of a syntax tree are definitions.
//!
//! The grammars name their nodes and fields alike, so one list serves them all. Their tag queries
//! would take longer to compile than most files take to parse.

use tree_sitter::Node;

/// The node that names a definition.
pub(crate) fn name_of(node: Node<'_>) -> Option<Node<'_>> {
    const ENDINGS: [&str; 8] = [
        "_definition",
        "_declaration",
        "_item",
        "_spec",
        "_signature",
        "_def",
        "_variant",
        "_alias",
    ];
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "parameter_declaration" | "import_spec" => None,
        "impl_item" => field("type").map(|name| name.child_by_field_name("type").unwrap_or(name)),
        "variable_declarator"
        | "method"
        | "singleton_method"
        | "class"
        | "module"
        | "enumerator" => field("name").filter(|name| !name.kind().ends_with("pattern")),
        "struct_specifier" | "class_specifier" | "enum_specifier" | "union_specifier" => {
            field("body").and(field("name"))
        }
        "init_declarator" => declared(node),
        "assignment" => {
            field("left").filter(|left| matches!(left.kind(), "identifier" | "constant"))
        }
        // `exports.total = () => …`
        "assignment_expression" => field("right")
            .filter(|value| value.kind().contains("function"))
            .and(field("left")?.child_by_field_name("property")),
        "pair" => field("key").filter(|key| key.kind() == "property_identifier"),
        "const_element" => node.named_child(0),
        kind if ENDINGS.iter().any(|ending| kind.ends_with(ending)) => {
            field("name").or_else(|| field("property")).or_else(|| declared(field("declarator")?))
        }
        _ => None,
    }
}

/// Whether what stands before the child in its parent is a part of it, as `export const` is.
pub(crate) fn is_wrapper(parent: Node<'_>, child: Node<'_>) -> bool {
    match parent.kind() {
        "export_statement"
        | "lexical_declaration"
        | "variable_declaration"
        | "template_declaration"
        | "declaration" => true,
        "field_declaration" => child.kind().starts_with("variable_"),
        // In Go a constant with no value counts on from those before it.
        "const_declaration" => {
            child.kind() != "const_spec" || child.child_by_field_name("value").is_none()
        }
        _ => false,
    }
}

/// The type that a method belongs to in Go.
pub(crate) fn receiver_type(receiver: Node<'_>) -> Option<Node<'_>> {
    let outermost = receiver.named_child(0)?.child_by_field_name("type");
    std::iter::successors(outermost, |node| node.named_child(0)).last()
}

/// The name in a declarator. In C and C++ a name lies inside its pointers and parameters.
fn declared(declarator: Node<'_>) -> Option<Node<'_>> {
    let chain = std::iter::successors(Some(declarator), |node| match node.kind() {
        "reference_declarator" | "parenthesized_declarator" => node.named_child(0),
        _ => node.child_by_field_name("declarator"),
    });
    chain
        .last()
        .filter(|name| name.kind().ends_with("identifier") || name.kind().ends_with("_name"))
}
