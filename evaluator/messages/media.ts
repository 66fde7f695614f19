import type { Part } from '../../model/content.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { asObject, asText } from './values.ts';

const TYPE_KEYS = ['mime_type', 'mimeType', 'media_type', 'mediaType', 'contentType'];
const ADDRESS_KEYS = ['url', 'uri', 'file_uri', 'fileUri', 'file_url', 'file_id', 'image_url', 'image'];
const BYTES_KEYS = ['data', 'file_data', 'bytes', 'base64', 'content'];
const HOLDER_KEYS = ['image_url', 'image', 'input_audio', 'file', 'source'];

/** Reads an image, sound or file. Vendors differ only in what they call its type, its address and its bytes. */
export function readMedia(value: Json | undefined, family = 'application'): Part | undefined {
  const outer = typeof value === 'string' ? { url: value } : asObject(value);
  const media: JsonObject = Object.assign({}, outer, ...HOLDER_KEYS.map((key) => asObject(outer[key])));
  const first = (keys: string[]): string | undefined => keys.map((key) => asText(media[key])).find(Boolean);
  const mimeType = first(TYPE_KEYS) ?? (asText(media.format) && `${family}/${media.format}`);
  const address = first(ADDRESS_KEYS);
  const source = address ?? first(BYTES_KEYS);
  if (source === undefined) return undefined;

  const [header, headerType] = /^data:([^;,]*)[^,]{0,200}?;base64,/.exec(source.slice(0, 400)) ?? [];
  // The AI SDK puts either an address or bytes under `data`.
  if (!header && (address || /^[a-z][a-z\d+.-]{0,30}:/i.test(source))) {
    return { file_data: { ...(mimeType && { mime_type: mimeType }), file_uri: source } };
  }
  const mime_type = headerType || mimeType || 'application/octet-stream';
  return { inline_data: { mime_type, data: source.slice(header?.length ?? 0) } };
}
