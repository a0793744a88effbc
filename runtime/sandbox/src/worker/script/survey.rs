//! One walk over the script: it notes the names that may be servers and tools, and hooks `import()` and `throw`.

use std::collections::{HashMap, HashSet};

use oxc::allocator::{Allocator, TakeIn};
use oxc::ast::ast::*;
use oxc::ast::builder::AstBuilder;
use oxc::ast_visit::{VisitMut, walk_mut};
use oxc::semantic::{ScopeFlags, Scoping, SymbolId};
use oxc::span::{GetSpan, SPAN, Span};

use super::{IMPORT_HOOK, Import, NameOwner, NameUse, Script, THROW_HOOK};

/// How the script uses its top-level names, which shows whether it calls its own `main`.
#[derive(Default)]
pub(super) struct TopLevelUsage {
    /// It has a top-level `await`.
    pub awaits: bool,
    /// Where each top-level name is used.
    references: HashMap<String, Vec<Span>>,
    /// The names that top-level code calls.
    called: HashSet<String>,
}

impl TopLevelUsage {
    pub fn is_used_outside(&self, name: &str, places: &[Span]) -> bool {
        let is_outside = |used: &Span| !places.iter().any(|place| place.contains_inclusive(*used));
        self.references.get(name).is_some_and(|uses| uses.iter().any(is_outside))
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.called.contains(name)
    }
}

pub(super) fn run<'a>(
    program: &mut Program<'a>,
    scoping: &Scoping,
    allocator: &'a Allocator,
    script: &mut Script,
) -> TopLevelUsage {
    let mut survey = Survey {
        scoping,
        script,
        builder: AstBuilder::new(allocator),
        imported: HashMap::new(),
        depth: 0,
        usage: TopLevelUsage::default(),
    };
    for statement in &program.body {
        if let Statement::ImportDeclaration(declaration) = statement {
            survey.note_imports(declaration);
        }
    }
    survey.visit_program(program);
    survey.usage
}

struct Survey<'a, 's> {
    scoping: &'s Scoping,
    script: &'s mut Script,
    builder: AstBuilder<'a>,
    /// Indexes into the script's imports.
    imported: HashMap<SymbolId, usize>,
    /// How many functions the walk is in.
    depth: usize,
    usage: TopLevelUsage,
}

impl<'a> Survey<'a, '_> {
    fn note_imports(&mut self, declaration: &ImportDeclaration<'a>) {
        for specifier in declaration.specifiers.iter().flatten() {
            let name = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => Some(named.imported.name().to_string()),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Some("default".to_owned()),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
            };
            self.imported.insert(specifier.local().symbol_id(), self.script.imports.len());
            self.script.imports.push(Import {
                specifier: declaration.source.value.to_string(),
                name,
                local: specifier.local().name.to_string(),
                offset: specifier.span().start,
            });
        }
    }

    fn owner(&self, identifier: &IdentifierReference<'a>) -> Option<NameOwner> {
        match self.scoping.get_reference(identifier.reference_id.get()?).symbol_id() {
            Some(symbol) => self.imported.get(&symbol).copied().map(NameOwner::Import),
            None => Some(NameOwner::Free(identifier.name.to_string())),
        }
    }

    /// Reads a chain such as `owner.a.b`. A chain with `?.` is skipped, since the script expects that the name may be
    /// missing.
    fn member_chain(&self, mut expression: &Expression<'a>) -> Option<NameUse> {
        let mut members = Vec::new();
        while let Expression::StaticMemberExpression(member) = expression {
            members.push(Some(member.property.name.to_string()).filter(|_| !member.optional)?);
            expression = &member.object;
        }
        let Expression::Identifier(identifier) = expression else { return None };
        members.reverse();
        Some(NameUse { owner: self.owner(identifier)?, members, offset: identifier.span.start })
    }

    fn note_call(&mut self, call: &CallExpression<'a>) -> Option<()> {
        let chain = self.member_chain(&call.callee).filter(|_| !call.optional)?;
        let free = if let NameOwner::Free(name) = &chain.owner { Some(name.clone()) } else { None };
        self.script.calls.push((call.span, free));
        let function = match (chain.members.last(), &chain.owner) {
            (Some(name), _) | (None, NameOwner::Free(name)) => Some(name),
            (None, NameOwner::Import(index)) => self.script.imports[*index].name.as_ref(),
            (None, NameOwner::Named(_)) => None,
        };
        if let (Some("callMcpTool"), [Argument::StringLiteral(server), Argument::StringLiteral(tool), ..]) =
            (function.map(String::as_str), &call.arguments[..])
        {
            let (owner, members) = (NameOwner::Named(server.value.to_string()), vec![tool.value.to_string()]);
            self.script.uses.push(NameUse { owner, members, offset: server.span.start });
        }
        self.script.uses.extend((!chain.members.is_empty()).then_some(chain));
        Some(())
    }

    fn hook<const N: usize>(&self, span: Span, name: &'static str, arguments: [Expression<'a>; N]) -> Expression<'a> {
        let callee = Expression::new_identifier(span, name, &self.builder);
        Expression::new_call_expression(span, callee, None, arguments.map(Argument::from), false, &self.builder)
    }
}

impl<'a> VisitMut<'a> for Survey<'a, '_> {
    fn visit_identifier_reference(&mut self, identifier: &mut IdentifierReference<'a>) {
        if let Some(NameOwner::Free(name)) = self.owner(identifier) {
            self.script.free_names.insert(name);
        }
        let symbol = identifier.reference_id.get().and_then(|id| self.scoping.get_reference(id).symbol_id());
        if symbol.is_some() && symbol == self.scoping.get_root_binding(identifier.name) {
            self.usage.references.entry(identifier.name.to_string()).or_default().push(identifier.span);
        }
    }

    /// Exporting a function does not count as using it.
    fn visit_export_named_declaration(&mut self, _: &mut ExportNamedDeclaration<'a>) {}

    fn visit_await_expression(&mut self, expression: &mut AwaitExpression<'a>) {
        self.usage.awaits |= self.depth == 0;
        walk_mut::walk_await_expression(self, expression);
    }

    fn visit_call_expression(&mut self, call: &mut CallExpression<'a>) {
        self.note_call(call);
        if let (0, Expression::Identifier(callee)) = (self.depth, &call.callee) {
            self.usage.called.insert(callee.name.to_string());
        }
        walk_mut::walk_call_expression(self, call);
    }

    fn visit_variable_declarator(&mut self, declarator: &mut VariableDeclarator<'a>) {
        if let (BindingPattern::ObjectPattern(pattern), Some(object @ Expression::Identifier(_))) =
            (&declarator.id, &declarator.init)
        {
            for property in &pattern.properties {
                if let (Some(name), Some(chain)) = (property.key.static_name(), self.member_chain(object)) {
                    self.script.uses.push(NameUse { members: vec![name.into()], offset: property.span.start, ..chain });
                }
            }
        }
        walk_mut::walk_variable_declarator(self, declarator);
    }

    fn visit_tagged_template_expression(&mut self, tagged: &mut TaggedTemplateExpression<'a>) {
        let is_chained = matches!(tagged.tag, Expression::TemplateLiteral(_) | Expression::TaggedTemplateExpression(_));
        let (before, after) = self.script.source.split_at(tagged.quasi.span.start as usize);
        if is_chained && (before.ends_with("``") || before.ends_with('`') && after.starts_with("``")) {
            // Keep the earliest offset, since the walk visits chained templates from last to first.
            let start = before.trim_end_matches('`').len() as u32;
            self.script.fence = Some(self.script.fence.map_or(start, |other| other.min(start)));
        }
        walk_mut::walk_tagged_template_expression(self, tagged);
    }

    fn visit_unary_expression(&mut self, unary: &mut UnaryExpression<'a>) {
        if let (UnaryOperator::Typeof, Expression::Identifier(tested)) = (unary.operator, &unary.argument) {
            self.script.tested_names.insert(tested.name.to_string());
        }
        walk_mut::walk_unary_expression(self, unary);
    }

    fn visit_expression(&mut self, expression: &mut Expression<'a>) {
        walk_mut::walk_expression(self, expression);
        if let Expression::ImportExpression(import) = expression {
            *expression = self.hook(import.span, IMPORT_HOOK, [import.source.take_in(&self.builder)]);
        }
    }

    /// QuickJS records a position only at an identifier, so an error in `[][0].x` would be blamed on the line before.
    /// Writing `(hook, [])[0].x` puts an identifier there.
    fn visit_member_expression(&mut self, member: &mut MemberExpression<'a>) {
        walk_mut::walk_member_expression(self, member);
        let object = member.object_mut();
        if object.is_literal() || matches!(object, Expression::ArrayExpression(_) | Expression::ObjectExpression(_)) {
            let span = object.span();
            let parts = [Expression::new_identifier(span, THROW_HOOK, &self.builder), object.take_in(&self.builder)];
            *object = Expression::new_sequence_expression(span, parts, &self.builder);
        }
    }

    /// A thrown string has no stack, so the hook notes where it came from.
    fn visit_throw_statement(&mut self, throw: &mut ThrowStatement<'a>) {
        walk_mut::walk_throw_statement(self, throw);
        let offset = f64::from(throw.span.start);
        let offset = Expression::new_numeric_literal(SPAN, offset, None, NumberBase::Decimal, &self.builder);
        throw.argument = self.hook(throw.span, THROW_HOOK, [throw.argument.take_in(&self.builder), offset]);
    }

    fn visit_return_statement(&mut self, statement: &mut ReturnStatement<'a>) {
        if self.depth == 0 && statement.argument.is_some() {
            self.script.top_level_returns.push(statement.span.start);
        }
        walk_mut::walk_return_statement(self, statement);
    }

    fn visit_function(&mut self, function: &mut Function<'a>, flags: ScopeFlags) {
        self.depth += 1;
        walk_mut::walk_function(self, function, flags);
        self.depth -= 1;
    }

    fn visit_arrow_function_expression(&mut self, arrow: &mut ArrowFunctionExpression<'a>) {
        self.depth += 1;
        walk_mut::walk_arrow_function_expression(self, arrow);
        self.depth -= 1;
    }
}
