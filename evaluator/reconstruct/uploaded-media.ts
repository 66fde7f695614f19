import type { Content, Part } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import type { LogRecord } from '../../model/span.ts';
import { asText } from '../messages/values.ts';

const REFERENCE = /(@@@langfuseMedia:[^@]{1,300}@@@)/;
/** Bounded, so that repeating a reference cannot multiply the size of a case. */
const MAX_USES = 3;

/**
 * Langfuse's SDKs upload media apart from their spans, and leave a reference in their place. This puts each upload
 * back. One that has not arrived stays a reference, but as media and not as words.
 */
export function restoreMedia(evalCase: EvalCase, logs: LogRecord[]): void {
  const uploads = new Map<string | undefined, { data: string; uses: number }>();
  for (const { eventName, attributes, body } of logs) {
    if (eventName !== 'langfuse.media' || typeof body !== 'string') continue;
    uploads.set(asText(attributes.get('langfuse.media.id')), { data: body, uses: 0 });
  }
  const mediaFor = (reference: string): Part => {
    const mime_type = /type=([^|@]+)/.exec(reference)?.[1] ?? 'application/octet-stream';
    const upload = uploads.get(/\bid=([^|@]+)/.exec(reference)?.[1]);
    if (upload && upload.uses++ < MAX_USES) return { inline_data: { mime_type, data: upload.data } };
    return { file_data: { mime_type, file_uri: reference } };
  };
  const restored = (content: Content): Content => {
    if (!content.parts.some((part) => referringText(part))) return content;
    const parts = content.parts.flatMap((part) => {
      const pieces = referringText(part)?.split(REFERENCE);
      return pieces?.flatMap((text, at) => (at % 2 === 1 ? mediaFor(text) : text ? { text } : [])) ?? part;
    });
    return { ...content, parts };
  };
  evalCase.prompt &&= restored(evalCase.prompt);
  evalCase.response &&= restored(evalCase.response);
  evalCase.conversation_history = evalCase.conversation_history.map(restored);
}

function referringText(part: Part): string | undefined {
  const text =
    'text' in part
      ? part.text
      : 'file_data' in part
        ? part.file_data.file_uri
        : 'inline_data' in part
          ? part.inline_data.data
          : '';
  return text.includes('@@@langfuseMedia:') ? text : undefined;
}
