/** Reads ahead until `length` units have come, and gives them together with the whole stream, still unread. */
export async function peek<Chunk extends { length: number }>(
  stream: AsyncIterable<Chunk>,
  length: number,
): Promise<{ head: Chunk[]; whole: AsyncIterable<Chunk> }> {
  const iterator = stream[Symbol.asyncIterator]();
  const head: Chunk[] = [];
  for (let seen = 0; seen < length; ) {
    const next = await iterator.next();
    if (next.done) break;
    head.push(next.value);
    seen += next.value.length;
  }
  async function* whole(): AsyncIterable<Chunk> {
    yield* head;
    for (let next = await iterator.next(); !next.done; next = await iterator.next()) yield next.value;
  }
  return { head, whole: whole() };
}
