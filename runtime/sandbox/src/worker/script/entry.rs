//! What `js/entry.js` needs to decide whether to call a function for the script.
//!
//! A script can run a function by too many routes to see them in its text. So each function notes that it has run:
//! `() => x` becomes `() => (ran[3] = 1, x)`. Functions are numbered in the order in which they start, outer ones first.

use oxc::allocator::{Allocator, TakeIn};
use oxc::ast::ast::*;
use oxc::ast::builder::AstBuilder;
use oxc::ast_visit::{VisitMut, walk_mut};
use oxc::semantic::ScopeFlags;
use oxc::span::{GetSpan, Span};
use serde::Serialize;

use super::RAN_HOOK;
use super::body::Ending;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::worker) struct Entry {
    function_count: usize,
    async_functions: Vec<usize>,
    /// Those inside another. Each may stand for many closures, which share its number.
    inner_functions: Vec<usize>,
    /// The number of the function that the script ends with, if no other code in it can reach that function.
    unshared: Option<usize>,
    /// The result is a function that the script only declares.
    is_guess: bool,
    /// The name and number of each function that looks like a way in, and is not the result.
    passed_over: Vec<(String, Option<usize>)>,
}

pub(super) fn track_functions<'a>(program: &mut Program<'a>, ending: Ending, allocator: &'a Allocator) -> Entry {
    let mut tracker =
        Tracker { builder: AstBuilder::new(allocator), functions: Vec::new(), async_functions: Vec::new() };
    tracker.visit_program(program);
    let number_of = |function: Option<Span>| tracker.functions.iter().position(|span| Some(*span) == function);
    Entry {
        function_count: tracker.functions.len(),
        inner_functions: inner_functions(&tracker.functions),
        unshared: number_of(ending.unshared),
        is_guess: ending.is_guess,
        passed_over: ending.passed_over.into_iter().map(|(name, function)| (name, number_of(function))).collect(),
        async_functions: tracker.async_functions,
    }
}

fn inner_functions(functions: &[Span]) -> Vec<usize> {
    let (mut inner, mut outer) = (Vec::new(), None::<Span>);
    for (number, function) in functions.iter().enumerate() {
        if outer.is_some_and(|outer| outer.contains_inclusive(*function)) {
            inner.push(number);
        } else {
            outer = Some(*function);
        }
    }
    inner
}

struct Tracker<'a> {
    builder: AstBuilder<'a>,
    functions: Vec<Span>,
    async_functions: Vec<usize>,
}

impl<'a> Tracker<'a> {
    /// Numbers a function, and gives the expression that notes its run.
    fn mark(&mut self, function: Span, body: Span, is_async: bool) -> Expression<'a> {
        let builder = &self.builder;
        let number = |value: f64| Expression::new_numeric_literal(body, value, None, NumberBase::Decimal, builder);
        let (list, index) = (Expression::new_identifier(body, RAN_HOOK, builder), number(self.functions.len() as f64));
        let slot = AssignmentTarget::new_computed_member_expression(body, list, index, false, builder);
        self.async_functions.extend(is_async.then_some(self.functions.len()));
        self.functions.push(function);
        Expression::new_assignment_expression(body, AssignmentOperator::Assign, slot, number(1.0), builder)
    }

    fn start_with(&self, mark: Expression<'a>, body: &mut FunctionBody<'a>) {
        body.statements.insert(0, Statement::new_expression_statement(body.span, mark, &self.builder));
    }
}

impl<'a> VisitMut<'a> for Tracker<'a> {
    fn visit_function(&mut self, function: &mut Function<'a>, flags: ScopeFlags) {
        if let Some(body) = &mut function.body {
            let mark = self.mark(function.span, body.span, function.r#async);
            self.start_with(mark, body);
        }
        walk_mut::walk_function(self, function, flags);
    }

    fn visit_arrow_function_expression(&mut self, arrow: &mut ArrowFunctionExpression<'a>) {
        let mark = self.mark(arrow.span, arrow.body.span(), arrow.r#async);
        if let Some(body) = arrow.get_function_body_mut() {
            self.start_with(mark, body);
        } else if let Some(value) = arrow.get_expression_mut() {
            let span = value.span();
            *value = Expression::new_sequence_expression(span, [mark, value.take_in(&self.builder)], &self.builder);
        }
        walk_mut::walk_arrow_function_expression(self, arrow);
    }
}
