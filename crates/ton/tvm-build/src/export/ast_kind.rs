//! The Tolk compiler's name for the syntax at a mark.

use stackmark_map::{Lines, Mark, MarkKind, SourceFile, SourceMap, StatementKind};

use crate::syntax::tolk::{self, Kind, Node};

/// A map has only statements' kinds, so finer ones come from parsing the sources that it embeds.
pub(super) struct AstKinds<'a> {
    map: &'a SourceMap,
    /// By file id.
    files: Vec<Option<(&'a str, Lines, Node)>>,
}

impl<'a> AstKinds<'a> {
    pub fn of(map: &'a SourceMap) -> Self {
        let parse = |file: &'a SourceFile| {
            let text = file.text.as_deref().filter(|_| map.producer.language == "tolk")?;
            Some((text, Lines::new(text), tolk::parse(text).ok()?))
        };
        Self { map, files: map.files.iter().map(parse).collect() }
    }

    pub fn of_mark(&self, mark: &Mark) -> &'static str {
        match mark.kind {
            MarkKind::Entry => "ast_function_declaration",
            MarkKind::Exit => "ast_return_statement",
            MarkKind::Statement | MarkKind::Expression | MarkKind::Branch => self
                .parsed(mark)
                .or_else(|| statement_name(self.map[mark.statement?].kind))
                .unwrap_or("ast_block_statement"),
        }
    }

    /// The name of the innermost node around the mark that has one.
    fn parsed(&self, mark: &Mark) -> Option<&'static str> {
        let (text, lines, tree) = self.files.get(mark.span.file.index())?.as_ref()?;
        let range = lines.offset(text, mark.span.start)?..lines.offset(text, mark.span.end)?;
        tree.enclosing(range).filter_map(|node| node_name(node.kind)).last()
    }
}

fn node_name(kind: Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::And | Kind::Or | Kind::Binary(_) => "ast_binary_operator",
        Kind::Arm => "ast_match_arm",
        Kind::As => "ast_cast_as_operator",
        Kind::Assert => "ast_assert_statement",
        Kind::Assign | Kind::Declaration { .. } => "ast_assign",
        Kind::Block => "ast_block_statement",
        Kind::Bool(_) => "ast_bool_const",
        Kind::Brackets => "ast_square_brackets",
        Kind::Call => "ast_function_call",
        Kind::Coalesce => "ast_null_coalesce_operator",
        Kind::CompoundAssign(_) => "ast_set_assign",
        Kind::DoWhile => "ast_do_while_statement",
        Kind::Field => "ast_object_field",
        Kind::Function { .. } => "ast_function_declaration",
        Kind::If => "ast_if_statement",
        Kind::Integer => "ast_int_const",
        Kind::Is { .. } => "ast_is_type_operator",
        Kind::Lambda => "ast_lambda_fun",
        Kind::Lazy => "ast_lazy_operator",
        Kind::Local => "ast_local_var_lhs",
        Kind::Match => "ast_match_expression",
        Kind::Member => "ast_dot_access",
        Kind::NotNull => "ast_not_null_operator",
        Kind::Null => "ast_null_keyword",
        Kind::Object => "ast_object_literal",
        Kind::Reference => "ast_reference",
        Kind::Repeat => "ast_repeat_statement",
        Kind::Break => "ast_break_statement",
        Kind::Continue => "ast_continue_statement",
        Kind::Return => "ast_return_statement",
        Kind::String => "ast_string_const",
        Kind::Tensor => "ast_tensor",
        Kind::Ternary => "ast_ternary_operator",
        Kind::Throw => "ast_throw_statement",
        Kind::Try => "ast_try_catch_statement",
        Kind::Unary(_) => "ast_unary_operator",
        Kind::Underscore => "ast_underscore",
        Kind::While => "ast_while_statement",
        _ => return None,
    })
}

fn statement_name(kind: StatementKind) -> Option<&'static str> {
    node_name(match kind {
        StatementKind::Assert => Kind::Assert,
        StatementKind::Assignment | StatementKind::Declaration => Kind::Assign,
        StatementKind::Conditional => Kind::If,
        StatementKind::Expression => return None,
        StatementKind::Loop => Kind::While,
        StatementKind::Match => Kind::Match,
        StatementKind::Return => Kind::Return,
        StatementKind::Throw => Kind::Throw,
        StatementKind::Try => Kind::Try,
    })
}
