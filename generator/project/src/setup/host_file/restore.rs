//! Puts text from an earlier version of a file back where it stood.

use super::tree::{Block, Body, Item, Role};

impl Block {
    /// Copies what `before` has at `path`, with its comments.
    pub(super) fn restore(&mut self, before: &Block, path: &[String]) -> Option<()> {
        let Some((source, rest)) = before.holder(path) else {
            self.remove(&self.parts_of(path));
            self.insert_from(before, &before.parts_of(path));
            return Some(());
        };
        let source = &before.items[source];
        let own_path = source.path()?;
        let was_there = self.items.iter().any(|item| item.is_same(source));
        if !was_there {
            self.insert_from(before, &before.parts_of(own_path));
        }
        let target = self.items.iter_mut().rfind(|item| item.is_same(source))?;
        match (&mut target.body, &source.body) {
            (target, source) if rest.is_empty() => *target = source.clone(),
            (Body::Block(target), Body::Block(source)) => {
                // The user deleted the table around `path`, so its other members stay deleted.
                if !was_there {
                    target.items.clear();
                }
                target.restore(source, rest)?;
            }
            _ => return None,
        }
        Some(())
    }

    /// Inserts the marked items of `before`, each after the last of the items before it that is still there.
    fn insert_from(&mut self, before: &Block, marked: &[bool]) {
        let is_new = |item: &Item| !before.items.iter().any(|old| old.is_same(item));
        let mut at = 0;
        for (old, is_marked) in before.items.iter().zip(marked).filter(|(old, _)| old.role != Role::Comma) {
            if *is_marked {
                // A header must not come between a table and the keys that the user has added to it.
                if old.is_header() {
                    at = self.end_of_table(at);
                }
                let belongs_above = |it: &&Item| it.role == Role::Comma || (it.is_comment_beside() && is_new(it));
                at += self.items[at..].iter().take_while(belongs_above).count();
                self.items.insert(at, old.clone());
                self.is_edited = true;
                at += 1;
            } else if old.is_member() {
                let mut indexes = (at..self.items.len()).chain(0..at);
                at = indexes.find(|index| self.items[*index].is_same(old)).map_or(at, |index| index + 1);
            } else {
                // Two comments may have the same text, so look only as far as the next member from before.
                let mut near = self.items[at..].iter().take_while(|item| !item.is_member() || is_new(item));
                at += near.position(|item| item.is_same(old)).map_or(0, |index| index + 1);
            }
        }
    }

    /// Takes back the changes of white space and of trailing commas between `before` and `after`, wherever the user has
    /// not changed them again.
    pub(super) fn restore_layout(&mut self, before: &Block, after: &Block) {
        if self.tail == after.tail {
            self.tail.clone_from(&before.tail);
        }
        if self.has_trailing_comma == after.has_trailing_comma && self.has_trailing_comma != before.has_trailing_comma {
            self.has_trailing_comma = before.has_trailing_comma;
            self.is_edited = true;
        }
        for item in self.items.iter_mut().filter(|item| item.role != Role::Comma) {
            let (Some(old), Some(written)) = (before.only(item), after.only(item)) else { continue };
            if item.lead == written.lead {
                item.lead.clone_from(&old.lead);
            }
            if let (Body::Block(block), Body::Block(old), Body::Block(written)) =
                (&mut item.body, &old.body, &written.body)
                && old != written
            {
                block.restore_layout(old, written);
            }
        }
    }

    /// The item that stands for `item`, if just one does.
    fn only(&self, item: &Item) -> Option<&Item> {
        let mut same = self.items.iter().filter(|other| other.is_same(item));
        same.next().filter(|_| same.next().is_none())
    }
}
