/**
 * Starts a command on Windows, where `npx` is `npx.cmd`. Node finds only `.exe` and `.com` files, and refuses a batch
 * file. `windows_program.rs` of the Rust runtime has the same rules. Nothing here needs Windows, so the tests run
 * anywhere.
 */
import { statSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import type { StdioEndpoint } from '../endpoint.js';
import { Fault } from '../fault.js';

/** What Windows can start without another program, in its own default order. */
const RUNNABLE = ['.com', '.exe', '.bat', '.cmd'];

export interface Launch {
  file: string;
  args: string[];
  /** The arguments are already quoted, so Node must not quote them again. */
  isVerbatim: boolean;
}

export function windowsLaunch({ command, args, env, cwd = '' }: StdioEndpoint): Launch {
  const variable = (name: string): string => Object.entries(env).find(([key]) => key.toUpperCase() === name)?.[1] ?? '';
  const file = findProgram(command, variable('PATH'), variable('PATHEXT'), resolve(cwd));
  if (file === undefined || !/\.(bat|cmd)$/i.test(file)) return { file: file ?? command, args, isVerbatim: false };
  const line = [file, ...args].map(batchArgument).join(' ');
  return {
    file: join(process.env.SYSTEMROOT ?? 'C:\\Windows', 'System32', 'cmd.exe'),
    // `/v:OFF` makes `!` plain text, `/d` skips the user's startup commands, and `/s` strips just the outer quotes.
    args: ['/e:ON', '/v:OFF', '/d', '/s', '/c', `"${line}"`],
    isVerbatim: true,
  };
}

/** Unlike `cmd.exe`, this does not look for a bare name in the working folder, where a project could have put one. */
export function findProgram(command: string, path: string, pathExt: string, cwd: string): string | undefined {
  const listed = pathExt ? pathExt.toLowerCase().split(';') : RUNNABLE;
  const hasExtension = RUNNABLE.some((extension) => command.toLowerCase().endsWith(extension));
  const extensions = hasExtension ? [''] : listed.filter((extension) => RUNNABLE.includes(extension));
  const onPath = path.split(';').map((folder) => folder.replace(/^"+|"+$/g, ''));
  const folders = /[\\/]/.test(command) ? [cwd] : onPath.filter(isAbsolute);
  return folders.flatMap((folder) => extensions.map((extension) => resolve(folder, command + extension))).find(isFile);
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Quotes an argument so that neither `cmd.exe` nor a batch file that passes it on takes any of it for a command. */
function batchArgument(text: string): string {
  if (/[\r\n\0]/.test(text)) {
    throw new Fault('unreachable', 'an argument of a .cmd or .bat file can have no line break', {
      help: 'pass such text in `env`',
    });
  }
  if (/^[\w#$*+./:?@-]+$/.test(text)) return text;
  // A quote is doubled, which keeps `cmd.exe` inside the quotes. Backslashes before a quote are doubled for the program.
  const inner = text.replace(/\\+(?="|$)/g, '$&$&').replaceAll('"', '""');
  // Quotes don't stop `%NAME%` from expanding. So each `%` is followed by an empty slice of `%cd%`, which spoils the name.
  return `"${inner.replaceAll('%', '%%cd:~,%')}"`;
}
