console.log();
console.log('text', 1, -0, 2n, null, undefined, true, Symbol('s'), 1e21, Number.NaN, 'lone \ud800', 'nul \0');
console.info('info');
console.debug('debug');

class Named {
  toString() {
    return 'named';
  }
}
for (const format of ['%s', '%d', '%i', '%f', '%O', '%c']) {
  for (const value of ['3.7a', '0x10', '', -0, 4.5, 2n, null, undefined, Symbol('s'), [1], { a: 1 }, new Named()]) {
    console.log(`<${format}>`, value);
  }
}
const loop = {};
loop.self = loop;
console.log('%j %j %j %j', { a: [1] }, 'x', undefined, loop);
console.log('%o %o %o', { a: [1, 2] }, 'x', 1);
console.log('%s %s %s', new Date(0), new Error('e'), new URL('https://example.com'));
console.log('100%');
console.log('%%');
console.log('100% of %s, %% %x %', 'it', 'extra', { a: 1 });
console.log('%s and %s', '%s');
console.log(1, '%s', 2);

console.group('outer', 1);
console.log('two\nlines', { text: 'x'.repeat(80) });
console.groupCollapsed();
console.log();
console.table([1]);
console.groupEnd();
console.groupEnd();
console.groupEnd();
console.dir('quoted');
console.dir({ a: { b: { c: { d: 1 } } } }, { depth: null });

console.count();
console.count('a');
console.count();
console.countReset();
console.count();

console.table([{ a: 1, b: 'x' }, { a: 22, c: { d: 1 } }, 5, [1, 2], null]);
console.table({ first: { a: 1, b: 2 }, second: 3 }, ['b', 'z']);
console.table(new Map([['a', { x: 1 }]]));
console.table(new Set(['日本', 'e\u0301', '🙂', '👍🏽', '🇫🇷', '👩‍💻', '❤️', '✅', '한국', 'हिन्दी', 'a\nb']));
console.table([]);
console.table('not tabular');

const { log } = console;
['detached'].forEach(log);
queueMicrotask(() => log(btoa('hi'), atob('aGk='), typeof performance.now(), new DOMException('m', 'AbortError').code));
