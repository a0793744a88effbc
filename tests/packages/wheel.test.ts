/** The wheel's tag claims no system on which the binary would not start. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { run, succeed } from '../support/process.js';
import { installer, User, wheel } from './user.js';

const skip = process.platform !== 'linux' && 'not Linux';

test("the wheel's tag names the newest glibc that readelf finds in its binary", { skip }, async () => {
  const user = new User();
  await succeed(user.run([installer('python'), '-m', 'pip', 'install', '--target', user.project, wheel]));
  const needs = await succeed(run('readelf', ['--version-info', '--wide', path.join(user.project, 'bin/toolbind')]));
  const newest = Math.max(...[...needs.matchAll(/Name: GLIBC_2\.(\d+)/g)].map(([, minor]) => Number(minor)));
  assert.match(wheel, new RegExp(`-py3-none-manylinux_2_${newest}_(x86_64|aarch64)\\.whl$`));
});
