// Preloaded into a third-party server: refuses every connection but those to $MOCK_URL on loopback, and every child
// process. It appends each attempt to $ATTEMPTS.
import { ChildProcess } from 'node:child_process';
import fs from 'node:fs';
import { Socket } from 'node:net';

function judge(target) {
  const allowed = target === `127.0.0.1:${new URL(process.env.MOCK_URL).port}`;
  fs.appendFileSync(process.env.ATTEMPTS, allowed ? 'mock\n' : `refused ${target}\n`);
  if (!allowed) throw new Error(`refused ${target}`);
}

const connect = Socket.prototype.connect;
Socket.prototype.connect = function (...args) {
  // `net.connect` passes its arguments on as one array.
  const [first, second] = args.flat();
  judge(typeof first === 'object' ? `${first.host}:${first.port}` : `${second}:${first}`);
  return connect.apply(this, args);
};

ChildProcess.prototype.spawn = ({ file }) => judge(`program ${file}`);
