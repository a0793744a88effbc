/** The harness that end-to-end tests share. */
export * from './bundle.js';
export * from './echo.js';
export * from './folders.js';
export * from './ledger.js';
export * from './manual.js';
export * from './paging.js';
export * from './process.js';
export * from './random.js';
export * from './raw-host.js';
export * from './run.js';
export * from './rust.js';
export * from './scripted.js';
export * from './serve.js';
export * from './toolbind.js';
export * from './tools.js';
export * from './typescript.js';
