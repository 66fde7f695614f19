export const SENSITIVE_KINDS = ['email', 'phone', 'card', 'iban', 'ssn', 'api_key', 'private_key', 'password'] as const;

export type SensitiveKind = (typeof SENSITIVE_KINDS)[number];

/** `text.slice(start, end)` is the sensitive part. */
export type SensitiveMatch = { kind: SensitiveKind; start: number; end: number };

type Detector = {
  /** A far quicker test that every text with a match passes. */
  hint: RegExp;
  /** Linear in the text: a repeat is either bounded or cannot be entered again from inside. */
  pattern: RegExp;
  /** How much of a match is the real thing, by its checksum or shape: all of it, its start, or 0. */
  confirm?: (match: string) => number;
};

const DIGITS = /\d\d/;

const KEY_SHAPES = [
  /sk-[\w-]{20,}/, // OpenAI, Anthropic, and those that follow them
  /[sr]k_(?:live|test)_\w{16,}|whsec_\w{24,}/, // Stripe
  /A[KS]IA[A-Z0-9]{16}\b/, // AWS
  /AIza[\w-]{35}|ya29\.[\w-]{30,}/, // Google
  /gh[pousr]_\w{36,}|github_pat_\w{40,}|glpat-[\w-]{20,}/,
  /xox[abeprs]-[\w-]{20,}/, // Slack
  /(?:hf|gsk|npm)_[A-Za-z0-9]{30,}|xai-[A-Za-z0-9]{40,}/,
  /SG\.[\w-]{22}\.[\w-]{43}/, // SendGrid
  /eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{16,}/, // a signed JSON Web Token
  /tgk_[\da-f]{48}/, // tracegrade's own
  /Bearer [\w.~+/-]{24,}=*/,
];

const DETECTORS: Record<SensitiveKind, Detector> = {
  email: {
    hint: /@/,
    // Not `://user:password@host`, `user@host:path/`, `git@host` or `logo@2x.png`.
    pattern:
      /(?<![\w.%+\u00c0-\u024f-]|:\/\/[^\s:/@]{0,64}:)[\w.%+\u00c0-\u024f-]{1,64}@(?:[a-z\d\u00c0-\u024f-]{1,63}\.){1,8}[a-z]{2,24}(?![a-z\d]|\.[a-z]|:[\w~/-]{1,60}[/.]\w)/gi,
    confirm: (match) => (/@\d(?:\.\d)?x\.\w+$|^git@/.test(match) ? 0 : match.length),
  },
  phone: {
    hint: DIGITS,
    // Only with a country code or North American punctuation: bare digits are more often an order or a parcel.
    pattern:
      /(?<![\w+.-])(?:\+[1-9]\d{0,2}(?:[ -]?\(\d{1,4}\))?(?:[ -]?\d){6,12}|(?:\+?1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]|[2-9]\d\d([.-])\d{3}\1)\d{4})(?!\w|[.-]\d)/g,
    confirm: (match) => (digitsOf(match).length >= 10 ? match.length : 0),
  },
  card: {
    hint: DIGITS,
    pattern:
      /(?<![A-Za-z\d]|\d[.-])[2-6]\d{3}([ -]?)(?:\d{4}\1\d{4}\1\d{4}(?:\d{3})?|\d{6}\1\d{4,5})(?![A-Za-z\d]|[.-]\d)/g,
    confirm: (match) => (isCardNumber(digitsOf(match)) ? match.length : 0),
  },
  iban: {
    hint: /[A-Z]{2}\d\d/,
    pattern: /\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b/g,
    confirm: ibanLength,
  },
  ssn: { hint: DIGITS, pattern: /(?<![\w-])(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?!\w|-\d)/g },
  api_key: {
    hint: /[_-]|A[KS]IA|AIza|ya29|SG\.|eyJ|Bearer/,
    pattern: new RegExp(String.raw`(?<![\w-])(?:${KEY_SHAPES.map(({ source }) => source).join('|')})`, 'g'),
    confirm: (match) => (looksRandom(match) ? match.length : 0),
  },
  private_key: {
    hint: /PRIVATE KEY/,
    pattern:
      /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\w\s+/=:,]|-(?!-)){40,20000}(?:-----END [A-Z ]{1,40}-----)?/g,
  },
  password: {
    hint: /@/,
    // In a URL, as in a database's connection string.
    pattern: /(?<=:\/\/[^\s:/@]{0,64}:)[^\s/@:]{3,128}(?=@[\w[])/g,
    confirm: (match) =>
      /^[<{$[*]|^(?:(?:your|my)[_-]?)?(?:pass(?:word)?|pwd|secret)$/i.test(match) ? 0 : match.length,
  },
};

/** Personal data and secrets that can be told by their shape, in the order of the text and without overlaps. */
export function findSensitive(text: string, kinds: readonly SensitiveKind[] = SENSITIVE_KINDS): SensitiveMatch[] {
  const plain = withoutEscapes(text);
  const matches: SensitiveMatch[] = [];
  for (const kind of kinds) {
    const { hint, pattern, confirm } = DETECTORS[kind];
    if (!hint.test(plain)) continue;
    for (const { 0: match, index: start } of plain.matchAll(pattern)) {
      const length = confirm ? confirm(match) : match.length;
      if (length > 0) matches.push({ kind, start, end: start + length });
    }
  }
  return withoutOverlaps(matches);
}

/** Sorts the matches, and stretches each over those that start inside it. */
export function withoutOverlaps<Match extends { start: number; end: number }>(matches: Match[]): Match[] {
  const apart: Match[] = [];
  for (const match of matches.sort((a, b) => a.start - b.start)) {
    const last = apart.at(-1);
    if (last && match.start < last.end) last.end = Math.max(last.end, match.end);
    else apart.push(match);
  }
  return apart;
}

/** In JSON text, `\n` would run into the value after it. Each escape becomes as many spaces, or letters if it is one. */
function withoutEscapes(text: string): string {
  if (!text.includes('\\')) return text;
  return text.replace(/\\{1,4}(?:[nrt]|(u00[c-f]|u01[\da-f])[\da-f]|u[\da-f]{4})/g, (sequence, letter) =>
    (letter ? 'é' : ' ').repeat(sequence.length),
  );
}

function digitsOf(text: string): string {
  return text.replace(/\D/g, '');
}

// Visa, Mastercard, Amex, Diners, JCB, then Discover and UnionPay, each at its own lengths.
const ISSUED =
  /^(?:4\d{15}(?:\d{3})?|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|35\d{14}|6[0245]\d{14}(?:\d{3})?)$/;

function isCardNumber(digits: string): boolean {
  const luhn = [...digits].reverse().reduce((sum, digit, place) => {
    const value = Number(digit) * (place % 2 ? 2 : 1);
    return sum + (value > 9 ? value - 9 : value);
  }, 0);
  return luhn % 10 === 0 && ISSUED.test(digits);
}

/** A word in capitals after the number, such as `BIC`, looks like its last group, so it is tried without too. */
function ibanLength(match: string): number {
  const isIban = (candidate: string): boolean => {
    const compact = candidate.replaceAll(' ', '');
    const digits = (compact.slice(4) + compact.slice(0, 4)).replace(/[A-Z]/g, (c) => String(Number.parseInt(c, 36)));
    return compact.length >= 15 && BigInt(digits) % 97n === 1n;
  };
  return [match, match.replace(/ [A-Z]+$/, '')].find(isIban)?.length ?? 0;
}

/** Tells a key from a name such as `sk-learn-model-selection`, and from `sk-xxxxxxxx` or `YOUR_KEY` in instructions. */
function looksRandom(key: string): boolean {
  if (/x{8}|your[_-]/i.test(key)) return false;
  return /\d/.test(key) ? /[A-Za-z\d]{10}/.test(key) : /[A-Za-z]{20}/.test(key);
}
