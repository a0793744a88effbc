function attempt(action) {
  try {
    console.log(action());
  } catch (error) {
    console.log(error.name, error.message, { ...error });
  }
}

for (const [input, base] of [
  ['HTTPS://user:p w@Example.COM:443/a/../b c?q=é&r=1+2#h i'],
  ['http://bücher.example:8080'],
  ['http://[::1]:81/'],
  ['file:///tmp/a.txt'],
  ['mailto:a@example.com?subject=hi'],
  ['docs://guide/intro'],
  ['  https://example.com/\ud800\n'],
  ['../x?y', 'https://example.com/a/b/c'],
  ['//other.example', new URL('https://example.com')],
  ['/relative'],
  ['https://example.com', 'bad base'],
  ['https://exa mple.com'],
  [undefined],
]) {
  attempt(() => new URL(input, base));
  console.log(URL.canParse(input, base), URL.parse(input, base)?.href);
}

for (const [part, values] of Object.entries({
  href: ['http://other.example/?z=1', 'bad'],
  protocol: ['http', 'ws:', 'custom'],
  username: ['a@b'],
  password: ['p:w', ''],
  host: ['other.example:99', 'a b'],
  hostname: ['other.example'],
  port: [443, '81x', '', 70_000],
  pathname: ['x y/../z?', ''],
  search: ['?k=v w', '??', ''],
  hash: ['top', ''],
})) {
  for (const value of values) {
    const url = new URL('https://u:p@example.com:8443/p?a=1#h');
    const params = url.searchParams;
    params.append('b', '2 ~');
    attempt(() => Object.assign(url, { [part]: value }).href);
    console.log(params, params === url.searchParams);
  }
}

const url = new URL('https://example.com/?b=1&a=2&b=3');
url.searchParams.set('b', 'x&y=é');
url.searchParams.sort();
console.log(`${url}`, JSON.stringify({ url }), { url }, Object.prototype.toString.call(url));
for (const name of url.searchParams.keys()) url.searchParams.delete(name);
console.log(url.search);
url.searchParams.delete('b');
console.log(url.href);

for (const init of [
  undefined,
  '?a=1&&b&=c&d=%zz%ff+%2B',
  { n: 1, u: undefined, list: [1, 2] },
  new Map([['k', 'v']]),
  [['a']],
  ['ab'],
]) {
  attempt(() => [new URLSearchParams(init), String(new URLSearchParams(init))]);
}
for (let length = 64; length < 76; length++) console.log(new URLSearchParams({ a: 'x'.repeat(length) }));

const params = new URLSearchParams('a=1&b=2&a=3');
console.log(
  params.get('a'),
  params.get('z'),
  params.getAll('a'),
  params.has('a', '3'),
  params.has('a', '4'),
  params.size,
);
params.delete('a', '1');
params.forEach((value, name) => {
  console.log(name, value);
});
console.log([...params.values()], Object.fromEntries(new URLSearchParams(params)));
