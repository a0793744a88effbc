//! Turns a module into the body of a function that returns the script's result.
//!
//! If the result is a function, the sandbox may call it. That is how a script that defines `main` but never calls it
//! still runs.

use oxc::allocator::{Allocator, TakeIn};
use oxc::ast::ast::*;
use oxc::ast::builder::AstBuilder;
use oxc::span::{GetSpan, SPAN, Span};

use super::EXPORT_HOOK;
use super::survey::TopLevelUsage;

/// A note lists at most this many functions that were not called.
const MOST_PASSED_OVER: usize = 20;
const DEFAULT_EXPORT: &str = "$toolbind$default";

/// The functions that toolbind might call as the script's entry, each identified by its span.
#[derive(Default)]
pub(super) struct EntryCandidates {
    /// The function that the script ends with, if no other code in it can reach that function.
    pub unshared: Option<Span>,
    /// The script never mentions its entry: we picked one of the functions that it declares.
    pub is_only_declared: bool,
    /// Functions to name in a note if there is no result: unused ones, and a default export that the script uses
    /// itself.
    pub passed_over: Vec<(String, Option<Span>)>,
    /// The functions that have a name at the top level.
    pub declared: Vec<(String, Span)>,
}

/// A function that has a name at the top level.
struct DeclaredFunction<'a> {
    name: &'a str,
    span: Span,
    needs_arguments: bool,
}

/// The modules that a script imports. Call this before stripping types, which drops unused imports.
pub(super) fn specifiers(program: &Program<'_>) -> Vec<(String, u32)> {
    let sources = program.body.iter().filter_map(|statement| match statement {
        Statement::ImportDeclaration(import) if import.import_kind.is_value() => Some(&import.source),
        Statement::ExportFromDeclaration(export) if export.export_kind.is_value() => Some(&export.source),
        Statement::ExportAllDeclaration(export) if export.export_kind.is_value() => Some(&export.source),
        _ => None,
    });
    sources.map(|source| (source.value.to_string(), source.span.start)).collect()
}

pub(super) fn make_function_body<'a>(
    program: &mut Program<'a>,
    usage: &TopLevelUsage,
    allocator: &'a Allocator,
) -> EntryCandidates {
    let builder = &AstBuilder::new(allocator);
    program.hashbang = None;
    let export = remove_module_syntax(program, usage, builder);
    let last = take_last_expression(program, builder);
    program.directives.clear();
    let declared: Vec<_> = program.body.iter().filter_map(declared_function).collect();
    let unused: Vec<_> = declared.iter().filter(|it| !usage.is_used_outside(it.name, &[it.span])).collect();

    let mut candidates = EntryCandidates::default();
    candidates.declared.extend(declared.iter().map(|it| (it.name.to_string(), it.span)));
    let result = match (export, last) {
        (DefaultExport::Value(value), last) => {
            candidates.unshared = unshared_function(&value, &declared, usage);
            let (span, last) = (value.span(), last.unwrap_or_else(|| Expression::new_void_0(SPAN, builder)));
            let hook = Expression::new_identifier(span, EXPORT_HOOK, builder);
            Some(Expression::new_call_expression(span, hook, None, [last, value].map(Argument::from), false, builder))
        }
        (export, last) => {
            if let DefaultExport::UsedByScript(name) = export {
                let function = declared.iter().find(|it| it.name == name).map(|it| it.span);
                candidates.passed_over.push((name.to_string(), function));
            }
            let only_declares = last.is_none() && !usage.awaits && program.body.iter().all(Statement::is_declaration);
            let main = uncalled_main(&unused).filter(|_| only_declares);
            candidates.is_only_declared = main.is_some();
            let result = last.or(main.map(|main| Expression::new_identifier(main.span, main.name, builder)));
            let value = result.as_ref().or_else(|| returned_at_top(program));
            candidates.unshared = value.and_then(|value| unshared_function(value, &declared, usage));
            result
        }
    };
    candidates.passed_over.extend(unused.iter().take(MOST_PASSED_OVER).map(|it| (it.name.to_string(), Some(it.span))));
    program.body.extend(result.map(|result| Statement::new_return_statement(result.span(), Some(result), builder)));
    candidates
}

/// A script's default export.
enum DefaultExport<'a> {
    None,
    Value(Expression<'a>),
    /// A function that the script's own code refers to, so the script decides whether it runs.
    UsedByScript(&'a str),
}

fn remove_module_syntax<'a>(
    program: &mut Program<'a>,
    usage: &TopLevelUsage,
    builder: &AstBuilder<'a>,
) -> DefaultExport<'a> {
    let mut exported = DefaultExport::None;
    for statement in program.body.take_in(builder) {
        let kept = match statement {
            Statement::ExportDeclaration(export) => Some(export.unbox().declaration.into()),
            Statement::ExportDefaultDeclaration(export) => {
                let (declaration, export) = split_default(export.unbox().declaration, usage, builder);
                exported = export;
                declaration
            }
            other => Some(other).filter(|other| !other.is_module_declaration()),
        };
        program.body.extend(kept.filter(|kept| !matches!(kept, Statement::EmptyStatement(_))));
    }
    exported
}

/// Splits a default export into the statement that stays in the body, if any, and the exported value.
fn split_default<'a>(
    declaration: ExportDefaultDeclarationKind<'a>,
    usage: &TopLevelUsage,
    builder: &AstBuilder<'a>,
) -> (Option<Statement<'a>>, DefaultExport<'a>) {
    match declaration {
        ExportDefaultDeclarationKind::FunctionDeclaration(mut function) => match &function.id {
            Some(id) => {
                let export = match usage.is_used_outside(&id.name, &[function.span]) {
                    true => DefaultExport::UsedByScript(id.name.as_str()),
                    false => DefaultExport::Value(Expression::new_identifier(id.span, id.name, builder)),
                };
                (Some(Statement::FunctionDeclaration(function)), export)
            }
            None => {
                function.r#type = FunctionType::FunctionExpression;
                (None, DefaultExport::Value(Expression::FunctionExpression(function)))
            }
        },
        ExportDefaultDeclarationKind::ClassDeclaration(class) => {
            (class.id.is_some().then_some(Statement::ClassDeclaration(class)), DefaultExport::None)
        }
        ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => (None, DefaultExport::None),
        ExportDefaultDeclarationKind::Identifier(id) if usage.is_called(&id.name) => {
            (None, DefaultExport::UsedByScript(id.name.as_str()))
        }
        expression => match expression.into_expression() {
            value if value.is_function() || value.is_identifier_reference() => (None, DefaultExport::Value(value)),
            // The expression may make calls, so keep it in place, in a variable, to preserve their order.
            value => {
                let span = value.span();
                let name = BindingPattern::new_binding_identifier(span, DEFAULT_EXPORT, builder);
                let variable = [VariableDeclarator::new(span, name, None, Some(value), false, builder)];
                let kind = VariableDeclarationKind::Const;
                let kept = Statement::new_variable_declaration(span, kind, variable, false, builder);
                (Some(kept), DefaultExport::Value(Expression::new_identifier(span, DEFAULT_EXPORT, builder)))
            }
        },
    }
}

fn take_last_expression<'a>(program: &mut Program<'a>, builder: &AstBuilder<'a>) -> Option<Expression<'a>> {
    // Skip function declarations at the end. They are hoisted, so they may come after the call that starts the script.
    let last = program.body.iter().rposition(|statement| !matches!(statement, Statement::FunctionDeclaration(_)));
    let Some(last) = last else {
        // A script that is only a string is parsed as a directive, like `'use strict'`.
        let text = program.directives.last().filter(|directive| !directive.is_use_strict())?.expression.value;
        return Some(Expression::new_string_literal(SPAN, text, None, builder));
    };
    let Statement::ExpressionStatement(statement) = &mut program.body[last] else { return None };
    if matches!(statement.expression, Expression::AssignmentExpression(_) | Expression::UpdateExpression(_)) {
        return None;
    }
    let expression = statement.expression.take_in(builder);
    program.body.remove(last);
    Some(expression)
}

fn returned_at_top<'p, 'a>(program: &'p Program<'a>) -> Option<&'p Expression<'a>> {
    program.body.iter().find_map(|statement| match statement {
        Statement::ReturnStatement(statement) => statement.argument.as_ref(),
        _ => None,
    })
}

/// The function that `value` refers to, if no other code can reach it: it is written inline, or its name is used
/// nowhere else.
fn unshared_function(value: &Expression<'_>, declared: &[DeclaredFunction<'_>], usage: &TopLevelUsage) -> Option<Span> {
    let Expression::Identifier(id) = value else { return value.is_function().then(|| value.span()) };
    let function = declared.iter().find(|it| it.name == id.name.as_str())?.span;
    (!usage.is_used_outside(&id.name, &[function, id.span])).then_some(function)
}

/// The function to run in a script that only declares things: the only unused one that needs no arguments or, if there
/// are several, `main`.
fn uncalled_main<'d, 'a>(unused: &[&'d DeclaredFunction<'a>]) -> Option<&'d DeclaredFunction<'a>> {
    let callable: Vec<_> = unused.iter().copied().filter(|it| !it.needs_arguments).collect();
    match callable[..] {
        [only] => Some(only),
        _ => callable.into_iter().find(|it| it.name == "main"),
    }
}

fn declared_function<'a>(statement: &Statement<'a>) -> Option<DeclaredFunction<'a>> {
    let (id, span, parameters) = match statement {
        Statement::FunctionDeclaration(function) => (function.id.as_ref()?, function.span, &function.params),
        Statement::VariableDeclaration(variables) => {
            let variable = variables.declarations.last()?;
            let (span, parameters) = match variable.init.as_ref()? {
                Expression::ArrowFunctionExpression(arrow) => (arrow.span, &arrow.params),
                Expression::FunctionExpression(function) => (function.span, &function.params),
                _ => return None,
            };
            (variable.id.get_binding_identifier()?, span, parameters)
        }
        _ => return None,
    };
    let needs_arguments = parameters.items.iter().any(|parameter| parameter.initializer.is_none());
    Some(DeclaredFunction { name: id.name.as_str(), span, needs_arguments })
}
