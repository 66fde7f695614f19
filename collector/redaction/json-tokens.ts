// Steps through JSON text without rebuilding it, so that spacing and large numbers stay as they were. Text that was
// cut short, as by an SDK's limit on attribute length, simply ends early.

const ESCAPED: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

/** The position after the string that opens at `start`, with either kind of quote. */
export function stringEnd(text: string, start: number): number {
  const quote = text.charAt(start);
  for (let at = text.indexOf(quote, start + 1); at >= 0; at = text.indexOf(quote, at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return text.length;
}

/** The position after the value that starts at `start`. */
export function valueEnd(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '"' || character === "'") at = stringEnd(text, at) - 1;
    else if (character === '{' || character === '[') depth++;
    else if (character === '}' || character === ']') {
      if (depth-- === 0) return at;
    } else if (depth === 0 && /[\s,]/.test(character)) return at;
  }
  return text.length;
}

/** What a string token says. `JSON.parse` would refuse one that was cut short. */
export function stringValue(token: string): string {
  const content = token.slice(1, token.length > 1 && token.endsWith('"') ? -1 : undefined);
  if (!content.includes('\\')) return content;
  return content.replace(/\\(?:u([\da-fA-F]{4})|(.))/g, (_, code, character) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPED[character] ?? character),
  );
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
