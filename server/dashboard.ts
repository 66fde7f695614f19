import { randomBytes } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join, relative, sep } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { type Context, Hono } from 'hono';
import { accepts } from 'hono/accepts';
import { html } from 'hono/html';
import { getMimeType } from 'hono/utils/mime';
import { UserError } from '../model/errors.ts';

type File = { type: string; bytes: Buffer<ArrayBuffer>; gzipped?: Promise<Buffer<ArrayBuffer>> };

const BUILT = join(dirname(createRequire(import.meta.url).resolve('tracegrade/package.json')), 'dist/dashboard');
/** What Vite writes into the page wherever the nonce belongs. */
const NONCE_PLACEHOLDER = 'CSP_NONCE';
const NOT_PAGES = /^\/(api|v1|assets)(\/|$)/;
const HEADERS = { 'x-content-type-options': 'nosniff', 'referrer-policy': 'no-referrer' };

/** The built dashboard. Any path that may be one of its pages gives the app, which routes in the browser. */
export function dashboardRoutes(): Hono {
  let files: Promise<Map<string, File>> | undefined;
  return new Hono().get('/image-frame', imageFrame).get('*', async (c) => {
    files ??= readFiles();
    const built = await files;
    const file = c.req.path === '/index.html' ? undefined : built.get(c.req.path);
    if (file) return sendFile(c, file);
    if (NOT_PAGES.test(c.req.path)) return c.notFound();
    const page = built.get('/index.html');
    if (!page) throw new UserError('the dashboard is not built; run `npm run build`', 404);
    const nonce = newNonce();
    return c.html(page.bytes.toString().replaceAll(NONCE_PLACEHOLDER, nonce), 200, {
      ...HEADERS,
      'cache-control': 'no-store',
      'content-security-policy': [
        "default-src 'none'",
        "script-src 'self'",
        // The component kit writes its theme into style elements.
        `style-src 'self' 'nonce-${nonce}'`,
        "img-src 'self' data:",
        'media-src data:',
        "font-src 'self'",
        "connect-src 'self'",
        "frame-src 'self'",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
      ].join('; '),
    });
  });
}

/** One remote image in a document with no scripts and no origin, so that the app's own policy allows no other host. */
function imageFrame(c: Context): Response | Promise<Response> {
  const src = c.req.query('src') ?? '';
  if (!/^https?:\/\//i.test(src)) throw new UserError('src: must be an http or https address');
  const nonce = newNonce();
  const page = html`<!doctype html><html lang="en"><title>Remote image</title>
    <style nonce="${nonce}">body { margin: 0 } img { display: block; max-width: 100vw; max-height: 100vh }</style>
    <img src="${src}" alt="The image could not be loaded."></html>`;
  return c.html(page, 200, {
    ...HEADERS,
    'content-security-policy': `default-src 'none'; img-src http: https:; style-src 'nonce-${nonce}'; sandbox; frame-ancestors 'self'`,
  });
}

async function sendFile(c: Context, file: File): Promise<Response> {
  const headers = {
    ...HEADERS,
    'content-type': file.type,
    vary: 'accept-encoding',
    // An asset's name holds a hash of its content.
    'cache-control': c.req.path.startsWith('/assets/') ? 'public, max-age=31536000, immutable' : 'no-cache',
  };
  const encoding = accepts(c, { header: 'Accept-Encoding', supports: ['gzip'], default: 'identity' });
  if (encoding !== 'gzip' || file.type.startsWith('font/')) return c.body(file.bytes, 200, headers);
  file.gzipped ??= promisify(gzip)(file.bytes);
  return c.body(await file.gzipped, 200, { ...headers, 'content-encoding': 'gzip' });
}

// Files are looked up by name in memory, so no request can name a path on disk.
async function readFiles(): Promise<Map<string, File>> {
  const entries = await readdir(BUILT, { recursive: true, withFileTypes: true }).catch(() => []);
  const files = new Map<string, File>();
  for (const entry of entries.filter((found) => found.isFile())) {
    const path = join(entry.parentPath, entry.name);
    const type = getMimeType(path) ?? 'application/octet-stream';
    files.set(`/${relative(BUILT, path).replaceAll(sep, '/')}`, { type, bytes: await readFile(path) });
  }
  return files;
}

function newNonce(): string {
  return randomBytes(16).toString('base64');
}
