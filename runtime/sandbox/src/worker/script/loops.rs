//! Makes `for await` over a tool's items wait once a page. In QuickJS, waiting for an item costs more than parsing it.
//!
//! `for await (const x of tool.items()) BODY` becomes
//! `for await (const batch of hook(tool.items())) for (const x of batch) BODY`. The hook sees to `break`.

use oxc::allocator::{Allocator, TakeIn};
use oxc::ast::ast::*;
use oxc::ast::builder::AstBuilder;
use oxc::ast_visit::{VisitMut, walk_mut};
use oxc::span::GetSpan;

use super::BATCHES_HOOK;

const BATCH: &str = "$toolbind$batch";

pub(super) fn await_once_a_page<'a>(program: &mut Program<'a>, allocator: &'a Allocator) {
    Loops(AstBuilder::new(allocator)).visit_program(program);
}

struct Loops<'a>(AstBuilder<'a>);

impl<'a> VisitMut<'a> for Loops<'a> {
    fn visit_for_of_statement(&mut self, outer: &mut ForOfStatement<'a>) {
        walk_mut::walk_for_of_statement(self, outer);
        if !outer.r#await || !calls_items(&outer.right) {
            return;
        }
        let (builder, span) = (&self.0, outer.right.span());
        let batch = BindingPattern::new_binding_identifier(span, BATCH, builder);
        let batch = [VariableDeclarator::new(span, batch, None, None, false, builder)];
        let batch =
            ForStatementLeft::new_variable_declaration(span, VariableDeclarationKind::Const, batch, false, builder);
        let item = std::mem::replace(&mut outer.left, batch);
        let (items, body) = (Expression::new_identifier(span, BATCH, builder), outer.body.take_in(builder));
        outer.body = Statement::new_for_of_statement(outer.span, false, item, items, body, builder);

        let (hook, source) = (Expression::new_identifier(span, BATCHES_HOOK, builder), outer.right.take_in(builder));
        outer.right = Expression::new_call_expression(span, hook, None, [Argument::from(source)], false, builder);
    }

    /// A loop with a label stays as it is, since `continue LABEL` would leave the batch.
    fn visit_labeled_statement(&mut self, labelled: &mut LabeledStatement<'a>) {
        match &mut labelled.body {
            Statement::ForOfStatement(kept) => walk_mut::walk_for_of_statement(self, kept),
            other => self.visit_statement(other),
        }
    }
}

fn calls_items(expression: &Expression<'_>) -> bool {
    matches!(expression, Expression::CallExpression(call) if call.callee_name() == Some("items"))
}
