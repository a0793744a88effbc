//! Tracks which functions have run, so that `js/entry.js` can decide whether to call one for the script.
//!
//! A script's text does not show every way in which a function can be called. So each function gets a *mark* that
//! records its run: `() => x` becomes `() => (ran[3] = 1, x)`. Functions are numbered in source order, outer ones
//! first.
//!
//! A function inside a block becomes a new closure each time that the block runs. To tell those closures apart, the
//! block declares a counter, and the mark is `ran[3] = ++runs3`.

use oxc::allocator::{Allocator, TakeIn, Vec as ArenaVec};
use oxc::ast::ast::*;
use oxc::ast::builder::AstBuilder;
use oxc::ast_visit::{VisitMut, walk_mut};
use oxc::semantic::ScopeFlags;
use oxc::span::{GetSpan, Span};
use serde::Serialize;

use super::body::EntryCandidates;
use super::{RAN_HOOK, wrappers};

/// How a counter's name starts. `js/entry.js` looks for it in the text of a function.
const COUNTER: &str = "$toolbind$runs";

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::worker) struct Entry {
    function_count: usize,
    async_functions: Vec<usize>,
    /// Functions inside another function. Each may produce many closures, which share its number.
    inner_functions: Vec<usize>,
    /// Functions whose mark counts the runs of each closure separately.
    counted_functions: Vec<usize>,
    /// Each function that does nothing but call another, with the name and number of that one.
    wrappers: Vec<(usize, String, usize)>,
    main: Option<usize>,
    /// The number of the function that the script ends with, if no other code in it can reach that function.
    unshared: Option<usize>,
    /// The script never mentions its entry: we picked one of the functions that it declares.
    is_only_declared: bool,
    /// The name and number of each function that looks like an entry, but is not the script's result.
    passed_over: Vec<(String, Option<usize>)>,
}

pub(super) fn track_functions<'a>(
    program: &mut Program<'a>,
    candidates: EntryCandidates,
    allocator: &'a Allocator,
) -> Entry {
    let mut tracker = RunTracker {
        allocator,
        builder: AstBuilder::new(allocator),
        functions: Vec::new(),
        async_functions: Vec::new(),
        counted_functions: Vec::new(),
        wrappers: Vec::new(),
        blocks: Vec::new(),
    };
    tracker.visit_program(program);
    let number_of = |function: Option<Span>| tracker.functions.iter().position(|span| Some(*span) == function);
    let named = |name: &str| number_of(Some(candidates.declared.iter().find(|(it, _)| it == name)?.1));
    let wrappers = tracker.wrappers.iter().filter_map(|&(number, name)| Some((number, name.to_owned(), named(name)?)));
    Entry {
        wrappers: wrappers.collect(),
        main: named("main"),
        function_count: tracker.functions.len(),
        inner_functions: inner_functions(&tracker.functions),
        unshared: number_of(candidates.unshared),
        is_only_declared: candidates.is_only_declared,
        passed_over: candidates.passed_over.into_iter().map(|(name, function)| (name, number_of(function))).collect(),
        async_functions: tracker.async_functions,
        counted_functions: tracker.counted_functions,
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

struct RunTracker<'a> {
    allocator: &'a Allocator,
    builder: AstBuilder<'a>,
    functions: Vec<Span>,
    async_functions: Vec<usize>,
    counted_functions: Vec<usize>,
    /// Each top-level function that only calls a name, with that name.
    wrappers: Vec<(usize, &'a str)>,
    /// For each block that the walk is in, the counters that it must declare.
    blocks: Vec<Vec<&'a str>>,
}

/// What the tracker asks about a function, however it is written.
struct FunctionFacts<'a> {
    span: Span,
    body: Span,
    is_async: bool,
    /// If it is called with no arguments, its mark is the first code to run, so stopping it there has no side effect.
    starts_at_mark: bool,
    only_calls: Option<&'a str>,
}

fn binds_without_work(parameters: &FormalParameters<'_>) -> bool {
    parameters
        .items
        .iter()
        .all(|it| it.pattern.is_binding_identifier() && it.initializer.as_ref().is_some_and(|value| value.is_literal()))
}

impl<'a> RunTracker<'a> {
    /// Numbers a function, and gives the expression that notes its run.
    fn mark(&mut self, function: FunctionFacts<'a>) -> Expression<'a> {
        let (builder, number, span) = (&self.builder, self.functions.len(), function.body);
        let literal = |value: f64| Expression::new_numeric_literal(span, value, None, NumberBase::Decimal, builder);
        let runs = match self.blocks.last_mut() {
            Some(counters) if function.starts_at_mark => {
                let counter = self.allocator.alloc_str(&format!("{COUNTER}{number}"));
                counters.push(counter);
                self.counted_functions.push(number);
                let counter = SimpleAssignmentTarget::new_assignment_target_identifier(span, counter, builder);
                Expression::new_update_expression(span, UpdateOperator::Increment, true, counter, builder)
            }
            _ => literal(1.0),
        };
        self.wrappers.extend(function.only_calls.filter(|_| self.blocks.is_empty()).map(|name| (number, name)));
        self.async_functions.extend(function.is_async.then_some(number));
        self.functions.push(function.span);
        let (list, index) = (Expression::new_identifier(span, RAN_HOOK, builder), literal(number as f64));
        let slot = AssignmentTarget::new_computed_member_expression(span, list, index, false, builder);
        Expression::new_assignment_expression(span, AssignmentOperator::Assign, slot, runs, builder)
    }

    fn start_with(&self, mark: Expression<'a>, body: &mut FunctionBody<'a>) {
        body.statements.insert(0, Statement::new_expression_statement(body.span, mark, &self.builder));
    }

    /// Walks a block, and gives the declarations that it must start with.
    fn counters_in(&mut self, span: Span, walk: impl FnOnce(&mut Self)) -> Vec<Statement<'a>> {
        self.blocks.push(Vec::new());
        walk(self);
        let (counters, builder) = (self.blocks.pop().unwrap_or_default(), &self.builder);
        let declare = |counter: &'a str| {
            let name = BindingPattern::new_binding_identifier(span, counter, builder);
            let zero = Expression::new_numeric_literal(span, 0.0, None, NumberBase::Decimal, builder);
            let variable = [VariableDeclarator::new(span, name, None, Some(zero), false, builder)];
            Statement::new_variable_declaration(span, VariableDeclarationKind::Let, variable, false, builder)
        };
        counters.into_iter().map(declare).collect()
    }
}

impl<'a> VisitMut<'a> for RunTracker<'a> {
    fn visit_function(&mut self, function: &mut Function<'a>, flags: ScopeFlags) {
        if let Some(body) = &mut function.body {
            let mark = self.mark(FunctionFacts {
                span: function.span,
                body: body.span,
                is_async: function.r#async,
                starts_at_mark: !function.generator && binds_without_work(&function.params),
                only_calls: wrappers::called_by_body(body),
            });
            self.start_with(mark, body);
        }
        walk_mut::walk_function(self, function, flags);
    }

    fn visit_arrow_function_expression(&mut self, arrow: &mut ArrowFunctionExpression<'a>) {
        let mark = self.mark(FunctionFacts {
            span: arrow.span,
            body: arrow.body.span(),
            is_async: arrow.r#async,
            starts_at_mark: binds_without_work(&arrow.params),
            only_calls: match arrow.get_expression() {
                Some(value) => wrappers::called_by_value(value),
                None => arrow.get_function_body().and_then(wrappers::called_by_body),
            },
        });
        if let Some(body) = arrow.get_function_body_mut() {
            self.start_with(mark, body);
        } else if let Some(value) = arrow.get_expression_mut() {
            let span = value.span();
            *value = Expression::new_sequence_expression(span, [mark, value.take_in(&self.builder)], &self.builder);
        }
        walk_mut::walk_arrow_function_expression(self, arrow);
    }

    fn visit_arrow_function_body(&mut self, body: &mut ArrowFunctionBody<'a>) {
        let Some(value) = body.as_expression_mut() else { return walk_mut::walk_arrow_function_body(self, body) };
        let span = value.span();
        let mut statements = self.counters_in(span, |tracker| tracker.visit_expression(value));
        if !statements.is_empty() {
            let builder = &self.builder;
            statements.push(Statement::new_return_statement(span, Some(value.take_in(builder)), builder));
            let statements = ArenaVec::from_iter_in(statements, builder);
            *body = ArrowFunctionBody::new_function_body(span, ArenaVec::new_in(builder), statements, builder);
        }
    }

    fn visit_function_body(&mut self, body: &mut FunctionBody<'a>) {
        let counters = self.counters_in(body.span, |tracker| walk_mut::walk_function_body(tracker, body));
        body.statements.splice(0..0, counters);
    }

    fn visit_block_statement(&mut self, block: &mut BlockStatement<'a>) {
        let counters = self.counters_in(block.span, |tracker| walk_mut::walk_block_statement(tracker, block));
        block.body.splice(0..0, counters);
    }

    /// Wraps a loop's body in a block, so that each iteration can declare counters for its own closures.
    fn visit_statement(&mut self, statement: &mut Statement<'a>) {
        let body = match statement {
            Statement::ForStatement(it) => Some(&mut it.body),
            Statement::ForInStatement(it) => Some(&mut it.body),
            Statement::ForOfStatement(it) => Some(&mut it.body),
            Statement::WhileStatement(it) => Some(&mut it.body),
            Statement::DoWhileStatement(it) => Some(&mut it.body),
            _ => None,
        };
        if let Some(body) = body.filter(|body| !matches!(body, Statement::BlockStatement(_))) {
            *body = Statement::new_block_statement(body.span(), [body.take_in(&self.builder)], &self.builder);
        }
        walk_mut::walk_statement(self, statement);
    }
}
