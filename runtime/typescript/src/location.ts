/** Where the runtime's code is, be it a source file, a built file, or part of a bundle. */

/** The address of this file, or of the bundle that holds it. */
export function runtimeUrl(): string {
  return esmUrl() ?? commonJsUrl() ?? 'file:///unknown.js';
}

/** The SDK folder, where a relative `cwd` starts. A bundle is taken to be in that folder's `typescript/`. */
export function sdkFolder(): URL {
  const url = runtimeUrl();
  // `npm run build` puts this file one folder deeper.
  if (url.endsWith('/dist/runtime/location.js')) return new URL('../../..', url);
  return new URL(/\/runtime\/location\.[jt]s(\?.*)?$/.test(url) ? '../..' : '..', url);
}

/** It is missing in a CommonJS bundle and in Workers. The `try` keeps esbuild from warning of that. */
function esmUrl(): string | undefined {
  try {
    return new URL(import.meta.url).protocol === 'file:' ? import.meta.url : undefined;
  } catch {
    return undefined;
  }
}

function commonJsUrl(): string | undefined {
  if (typeof __filename !== 'string') return undefined;
  const path = __filename.replace(/[%?#]/g, encodeURIComponent);
  return Object.assign(new URL('file:///'), { pathname: path }).href;
}

declare const __filename: unknown;
