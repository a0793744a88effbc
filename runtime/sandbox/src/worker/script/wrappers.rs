//! Recognises a function that does nothing but call another, such as `() => main()`.

use oxc::ast::ast::*;

/// The name that a body calls, if that is all it does and it gives no arguments.
pub(super) fn called_by_body<'a>(body: &FunctionBody<'a>) -> Option<&'a str> {
    match &body.statements[..] {
        [Statement::ExpressionStatement(only)] => called_by_value(&only.expression),
        [Statement::ReturnStatement(only)] => called_by_value(only.argument.as_ref()?),
        _ => None,
    }
}

pub(super) fn called_by_value<'a>(value: &Expression<'a>) -> Option<&'a str> {
    match value {
        Expression::AwaitExpression(awaited) => called_by_value(&awaited.argument),
        Expression::CallExpression(call) if call.arguments.is_empty() => match &call.callee {
            Expression::Identifier(callee) => Some(callee.name.as_str()),
            _ => None,
        },
        _ => None,
    }
}
