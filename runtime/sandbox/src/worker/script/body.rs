//! Turns a module into the body of a function that returns the script's result.
//!
//! A result that is a function is then called, which is how a `main` that nobody calls gets to run.

use oxc::allocator::{Allocator, TakeIn};
use oxc::ast::ast::*;
use oxc::ast::builder::AstBuilder;
use oxc::span::{GetSpan, SPAN, Span};

use super::survey::Findings;

/// The modules that a script imports. Stripping types drops those that go unused, so this comes first.
pub(super) fn specifiers(program: &Program<'_>) -> Vec<(String, u32)> {
    let sources = program.body.iter().filter_map(|statement| match statement {
        Statement::ImportDeclaration(import) if import.import_kind.is_value() => Some(&import.source),
        Statement::ExportFromDeclaration(export) if export.export_kind.is_value() => Some(&export.source),
        Statement::ExportAllDeclaration(export) if export.export_kind.is_value() => Some(&export.source),
        _ => None,
    });
    sources.map(|source| (source.value.to_string(), source.span.start)).collect()
}

pub(super) fn make_function_body<'a>(program: &mut Program<'a>, findings: &Findings, allocator: &'a Allocator) {
    let builder = &AstBuilder::new(allocator);
    program.hashbang = None;
    let mut exported = None;
    for statement in program.body.take_in(builder) {
        let kept = match statement {
            Statement::ExportDeclaration(export) => Some(export.unbox().declaration.into()),
            Statement::ExportDefaultDeclaration(export) => {
                let (declaration, value) = split_default(export.unbox().declaration, findings, builder);
                exported = value;
                declaration
            }
            other => Some(other).filter(|other| !other.is_module_declaration()),
        };
        program.body.extend(kept.filter(|kept| !matches!(kept, Statement::EmptyStatement(_))));
    }
    let result = exported.or_else(|| take_last_expression(program, builder)).or_else(|| {
        let main = uncalled_main(program, findings)?;
        Some(Expression::new_identifier(main.span, main.name, builder))
    });
    program.directives.clear();
    program.body.extend(result.map(|result| Statement::new_return_statement(result.span(), Some(result), builder)));
}

/// What stays in place of a default export, and its value unless the script uses that itself.
fn split_default<'a>(
    declaration: ExportDefaultDeclarationKind<'a>,
    findings: &Findings,
    builder: &AstBuilder<'a>,
) -> (Option<Statement<'a>>, Option<Expression<'a>>) {
    match declaration {
        ExportDefaultDeclarationKind::FunctionDeclaration(mut function) => match &function.id {
            Some(id) => {
                let is_used = findings.is_used_outside(id.name.as_str(), function.span);
                let value = (!is_used).then(|| Expression::new_identifier(id.span, id.name, builder));
                (Some(Statement::FunctionDeclaration(function)), value)
            }
            None => {
                function.r#type = FunctionType::FunctionExpression;
                (None, Some(Expression::FunctionExpression(function)))
            }
        },
        ExportDefaultDeclarationKind::ClassDeclaration(class) => {
            (class.id.is_some().then_some(Statement::ClassDeclaration(class)), None)
        }
        ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => (None, None),
        ExportDefaultDeclarationKind::Identifier(name) if findings.is_called(name.name.as_str()) => (None, None),
        expression => (None, Some(expression.into_expression())),
    }
}

fn take_last_expression<'a>(program: &mut Program<'a>, builder: &AstBuilder<'a>) -> Option<Expression<'a>> {
    // Functions are hoisted, so they may follow the call that starts the script.
    let last = program.body.iter().rposition(|statement| !matches!(statement, Statement::FunctionDeclaration(_)));
    let Some(last) = last else {
        // The parser takes a lone string for a directive.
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

/// The function to run in a script that only declares things: the one that nothing uses, or of several, `main`.
fn uncalled_main<'p, 'a>(program: &'p Program<'a>, findings: &Findings) -> Option<&'p BindingIdentifier<'a>> {
    if findings.awaits || !program.body.iter().all(Statement::is_declaration) {
        return None;
    }
    let functions = program.body.iter().filter_map(declared_function);
    let unused: Vec<_> = functions.filter(|(id, span)| !findings.is_used_outside(id.name.as_str(), *span)).collect();
    match unused[..] {
        [(only, _)] => Some(only),
        _ => unused.iter().map(|(id, _)| *id).find(|id| id.name == "main"),
    }
}

/// The name and extent of a declared function that needs no argument.
fn declared_function<'p, 'a>(statement: &'p Statement<'a>) -> Option<(&'p BindingIdentifier<'a>, Span)> {
    let (id, parameters) = match statement {
        Statement::FunctionDeclaration(function) => (function.id.as_ref()?, &function.params),
        Statement::VariableDeclaration(variables) => {
            let variable = variables.declarations.last()?;
            let parameters = match variable.init.as_ref()? {
                Expression::ArrowFunctionExpression(arrow) => &arrow.params,
                Expression::FunctionExpression(function) => &function.params,
                _ => return None,
            };
            (variable.id.get_binding_identifier()?, parameters)
        }
        _ => return None,
    };
    parameters.items.iter().all(|parameter| parameter.initializer.is_some()).then(|| (id, statement.span()))
}
