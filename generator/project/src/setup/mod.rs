//! Moves a host's servers behind one entry, `toolbind`, and back.
