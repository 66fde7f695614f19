// What a piece of text looks like, whatever it is about.

/** Whether text is more than an id, a code or a single word. */
export function isProse(text: string): boolean {
  return !/^[\w.:/@-]*$/.test(text);
}

/** Whether text reads as something said to a person, and not as a label, a title, a score or JSON. */
export function isSentence(text: string): boolean {
  if (/^(?:[[{]|```json)/.test(text)) return false;
  // Thai and Lao mark no ends of sentences.
  if (/[\u0e00-\u0eff]{25}/.test(text)) return true;
  return text.length > 120 || (isProse(text.slice(0, -1)) && /[.!?؟।](?:\s|$|["')*\]])|[。！？]/.test(text));
}

/** Whether text is one question and nothing else. */
export function isQuestion(text: string): boolean {
  return /[?？؟]$/.test(text) && !/[.!\n]\s|[。！]/.test(text);
}

/** What instrumentations write for a stream, a promise or another object that they cannot serialise. */
export function isPlaceholder(text: string): boolean {
  const pattern = /^(?:<[\w. <>-]+>|\[object \w+\]|\[unserializable\]|\[run context\]|None|null|undefined|)$/;
  return text.length < 250 && pattern.test(text.trim());
}

/** Whether text is cut-off JSON, an object as Python prints it, or server-sent events. */
export function isPrintedObject(text: string): boolean {
  return /^(?:\{["']|\[\{|[A-Z]\w{2,60}\(\w{1,60}=|\w{1,30}=['"[]|(?:event: \S+\n)?data: \{)/.test(text);
}

/** Whether `words` fill a slot of a template: they follow a label, a tag or a line break, and end their line. */
export function isSlot(template: string, words: string): boolean {
  const at = words === '' ? -1 : template.lastIndexOf(words);
  if (at < 0) return false;
  const before = template.slice(Math.max(at - 4, 0), at);
  const after = template.slice(at + words.length, at + words.length + 4);
  return /(?:^|[\n:：>"'`]) ?$/.test(before) && /^ ?(?:$|[\r\n<"'`])/.test(after);
}

/** What follows the label on a template's last filled line, or the whole template if that line has no label. */
export function lastSlot(template: string): string {
  const line = template.split('\n').findLast((text) => text.trim() !== '' && !/[:：]$/.test(text.trimEnd())) ?? '';
  const colon = line.search(/: |：/);
  return colon < 0 ? template : line.slice(colon + 1).trim();
}
