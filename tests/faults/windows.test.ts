/** The part of starting a server on Windows that needs no Windows: finding the program, and quoting for `cmd.exe`. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { after, test } from 'node:test';
import { findProgram, windowsLaunch } from '../../runtime/typescript/src/node/windows.js';
import { targetDir, tempDir, writeFile } from '../support/folders.js';
import { startDriver } from './driver.js';

const dir = tempDir();
const at = (name: string): string => path.join(dir, name);
const FILES = 'node/npx node/npx.cmd node/npx.ps1 node/both.cmd node/both.exe node/a.b.cmd node/folder.exe/x';
for (const name of `${FILES} later/npx.exe later/uvx.exe later/old.js work/here.cmd`.split(' '))
  writeFile(dir, name, '');
const PATH = `;.;${at('node')};"${at('later')}"`;
const PATHEXT = '.COM;.EXE;.BAT;.CMD;.JS;.PS1';

const PROGRAMS: [command: string, found: string | undefined, pathExt?: string][] = [
  ['npx', 'node/npx.cmd'],
  ['npx', 'node/npx.cmd', ''],
  ['npx.cmd', 'node/npx.cmd'],
  ['npx.exe', 'later/npx.exe'],
  ['uvx', 'later/uvx.exe'],
  ['both', 'node/both.exe'],
  ['both', 'node/both.cmd', '.CMD;.EXE'],
  ['a.b', 'node/a.b.cmd'],
  ['./here', 'work/here.cmd'],
  [at('node/npx'), 'node/npx.cmd'],
  ['here', undefined],
  ['old', undefined],
  ['folder', undefined],
];

const driver = startDriver([path.join(targetDir, 'debug/fault-driver')]);
after(() => driver.end('eof'));

test('Rust and Node find the same program', async () => {
  for (const [command, found, pathExt = PATHEXT] of PROGRAMS) {
    const { value } = await driver.send({ op: 'findProgram', command, path: PATH, pathExt, cwd: at('work') }).reply;
    const both = [value && path.normalize(value), findProgram(command, PATH, pathExt, at('work')) ?? null];
    assert.deepEqual(both, Array(2).fill(found ? at(found) : null), command);
  }
});

const launch = (command: string, args: string[]) => windowsLaunch({ command, args, env: { Path: PATH }, cwd: dir });

test('Node gives a batch file its arguments as text', () => {
  for (const [argument, quoted] of [
    ['@scope/pkg@1.0', '@scope/pkg@1.0'],
    ['', '""'],
    ['a&b|c>d^e', '"a&b|c>d^e"'],
    ['C:\\Program Files\\', '"C:\\Program Files\\\\"'],
    ['{"a":"b\\"&c"}', '"{""a"":""b\\\\""&c""}"'],
    ['%PATH%', '"%%cd:~,%PATH%%cd:~,%"'],
  ]) {
    const { file, args, isVerbatim } = launch('npx', [argument]);
    assert.deepEqual([path.basename(file), isVerbatim], ['cmd.exe', true]);
    assert.equal(args.at(-1), `"${at('node/npx.cmd')} ${quoted}"`);
  }
  assert.throws(() => launch('npx', ['a\nb']), /line break/);
});

test('Node starts any other program without cmd.exe', () => {
  assert.deepEqual(launch('uvx', ['a&b\n']), { file: at('later/uvx.exe'), args: ['a&b\n'], isVerbatim: false });
});
