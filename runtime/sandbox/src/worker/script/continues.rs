//! Works around a QuickJS bug, so that each iteration of `for (let ..;;)` has its own variables even after a
//! `continue`.
//!
//! QuickJS copies the variables at the end of the body, which `continue` jumps over. A closure from that iteration
//! would then see the next one's values. So `for (let ..) BODY` becomes `for (let ..) turn: BODY`, and its `continue`
//! becomes `break turn`.

use oxc::allocator::{Allocator, TakeIn};
use oxc::ast::ast::*;
use oxc::ast::builder::AstBuilder;
use oxc::ast_visit::{VisitMut, walk_mut};
use oxc::span::{GetSpan, Span};

pub(super) fn keep_variables_per_iteration<'a>(program: &mut Program<'a>, allocator: &'a Allocator) {
    ContinueRewriter { allocator, labels: Vec::new(), loops: Vec::new() }.visit_program(program);
}

struct ContinueRewriter<'a> {
    allocator: &'a Allocator,
    /// The labels of the statement that the walk is about to enter.
    labels: Vec<&'a str>,
    /// The loops that the walk is in, outer ones first.
    loops: Vec<Loop<'a>>,
}

struct Loop<'a> {
    labels: Vec<&'a str>,
    declares_with_let: bool,
    is_continued: bool,
}

impl<'a> ContinueRewriter<'a> {
    fn turn_label(&self, depth: usize, span: Span) -> LabelIdentifier<'a> {
        let name = self.allocator.alloc_str(&format!("$toolbind$turn{depth}"));
        LabelIdentifier::new(span, name, &AstBuilder::new(self.allocator))
    }

    /// The `break` to put in place of a `continue`, if its loop needs that.
    fn replacement(&mut self, jump: &ContinueStatement<'a>) -> Option<Statement<'a>> {
        let is_target =
            |it: &Loop<'a>| jump.label.as_ref().is_none_or(|label| it.labels.contains(&label.name.as_str()));
        let depth = self.loops.iter().rposition(is_target).filter(|depth| self.loops[*depth].declares_with_let)?;
        self.loops[depth].is_continued = true;
        let label = self.turn_label(depth, jump.span);
        Some(Statement::new_break_statement(jump.span, Some(label), &AstBuilder::new(self.allocator)))
    }

    fn visit_loop(&mut self, statement: &mut Statement<'a>, labels: Vec<&'a str>) {
        let declares_with_let = matches!(statement, Statement::ForStatement(it) if matches!(
            &it.init, Some(ForStatementInit::VariableDeclaration(head)) if head.kind == VariableDeclarationKind::Let
        ));
        self.loops.push(Loop { labels, declares_with_let, is_continued: false });
        walk_mut::walk_statement(self, statement);
        let is_continued = self.loops.pop().is_some_and(|it| it.is_continued);
        if let (true, Statement::ForStatement(it)) = (is_continued, statement) {
            let (builder, span) = (&AstBuilder::new(self.allocator), it.body.span());
            let label = self.turn_label(self.loops.len(), span);
            it.body = Statement::new_labeled_statement(span, label, it.body.take_in(builder), builder);
        }
    }
}

impl<'a> VisitMut<'a> for ContinueRewriter<'a> {
    fn visit_statement(&mut self, statement: &mut Statement<'a>) {
        let labels = std::mem::take(&mut self.labels);
        match statement {
            Statement::LabeledStatement(labelled) => {
                self.labels = labels;
                self.labels.push(labelled.label.name.as_str());
                self.visit_statement(&mut labelled.body);
            }
            Statement::ContinueStatement(jump) => {
                if let Some(replacement) = self.replacement(jump) {
                    *statement = replacement;
                }
            }
            _ if statement.is_iteration_statement() => self.visit_loop(statement, labels),
            _ => walk_mut::walk_statement(self, statement),
        }
    }
}
