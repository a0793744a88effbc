/** What really happened, one JSON object a line, in a file that outlives the server's process. */
import fs from 'node:fs';
import path from 'node:path';

export class Ledger {
  constructor(dir) {
    this.file = path.join(dir, 'ledger.jsonl');
  }

  record(event, details = {}) {
    fs.appendFileSync(this.file, `${JSON.stringify({ event, ...details })}\n`);
  }

  /** The entries of one event. A line that is still being written is left out. */
  entries(event) {
    const lines = fs.existsSync(this.file) ? fs.readFileSync(this.file, 'utf8').split('\n').slice(0, -1) : [];
    const start = JSON.stringify({ event }).slice(0, -1);
    return lines.filter((line) => line.startsWith(start)).map((line) => JSON.parse(line));
  }
}
