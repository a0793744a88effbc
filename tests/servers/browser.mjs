// Stands in for BROWSER: a user who approves at once, so that the link leads straight back to toolbind.
await fetch(process.argv[2]);
