import { formatNamed, writeDataset } from '../../evaluator/datasets/write.ts';
import type { EvalCase } from '../../model/eval-case.ts';

type Download = { name: string; extension: string; mediaType: string; headers?: Record<string, string> };

/**
 * A file that is made only as fast as it is read. A failure before its first chunk is an error response, and a later
 * one breaks the connection, so that a part never passes for the whole.
 */
export async function download(
  chunks: AsyncIterable<Uint8Array | string>,
  { name, extension, mediaType, headers }: Download,
): Promise<Response> {
  const source = chunks[Symbol.asyncIterator]();
  let first: IteratorResult<Uint8Array | string> | undefined = await source.next();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = first ?? (await source.next());
      first = undefined;
      if (done) controller.close();
      else controller.enqueue(typeof value === 'string' ? Buffer.from(value) : value);
    },
    cancel: async () => void (await source.return?.()),
  });
  return new Response(body, {
    headers: {
      'content-type': mediaType,
      'content-disposition': `attachment; filename*=UTF-8''${encodeURIComponent(name + extension)}`,
      'transfer-encoding': 'chunked',
      'cache-control': 'no-store',
      ...headers,
    },
  });
}

export function downloadCases(
  cases: AsyncIterable<EvalCase>,
  format: string,
  file: Pick<Download, 'name' | 'headers'>,
): Promise<Response> {
  return download(writeDataset(cases, format), { ...formatNamed(format), ...file });
}
