import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { anyValue, flowSpans, keyValues, newId, otlpJson } from '../testing/spans.ts';
import { assembleTrace } from './assemble.ts';
import { decodeLogs, decodeSpans } from './decode.ts';
import { jsonToProtobuf } from './json.ts';
import { RequestTooLarge } from './limits.ts';
import { splitByTrace } from './split.ts';
import { MalformedOtlp, toBuffer, Writer } from './wire.ts';

const traceId = '0af7651916cd43dd8448eb211c80319c';
const spanId = 'b7ad6b7169203331';

const transcode = (request, signal = 'traces') =>
  jsonToProtobuf(signal, Buffer.from(typeof request === 'string' ? request : JSON.stringify(request)));

function read(json, signal = 'traces') {
  const { request, rejections: unreadable } = transcode(json, signal);
  const { fragments, rejections } = splitByTrace(signal, request);
  return { ...assembleTrace(traceId, fragments), fragments, rejections: [...unreadable, ...rejections] };
}

const ofSpans = (...spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
const ofLogs = (...logRecords) => ({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] });
const spanWith = (value) => ({ traceId, spanId: newId(8), attributes: [{ key: 'k', value }] });
/** Takes an AnyValue as JSON text, since JavaScript cannot write every number. */
const decoded = (text) =>
  read(JSON.stringify(ofSpans(spanWith('@'))).replace('"@"', () => text)).spans[0].attributes.get('k');
const field = (number, ...parts) =>
  toBuffer(
    Writer.create()
      .uint32(number * 8 + 2)
      .bytes(Buffer.concat(parts))
      .finish(),
  );
const ids = Buffer.concat([field(1, Buffer.from(traceId, 'hex')), field(2, Buffer.from(spanId, 'hex'))]);

describe('JSON', () => {
  test.each([
    ['upper-case hex', (id) => id.toUpperCase()],
    ['base64', (id) => Buffer.from(id, 'hex').toString('base64')],
  ])('reads ids in %s', (_, write) => {
    const { spans } = read(ofSpans({ traceId: write(traceId), spanId: write(spanId), parentSpanId: '' }));
    expect(spans).toMatchObject([{ traceId, spanId, parentSpanId: null }]);
  });

  test('takes a byte order mark, snake_case, enum names, nulls and unknown fields', () => {
    const span = { trace_id: traceId, span_id: spanId, kind: 'SPAN_KIND_CLIENT', name: null, extra: [{}] };
    const request = {
      resource_spans: [{ scope_spans: [{ spans: [{ ...span, status: { code: 'STATUS_CODE_ERROR' } }] }] }],
    };
    expect(read(`\uFEFF${JSON.stringify(request)}`).spans).toMatchObject([{ kind: 'client', status: 'error' }]);
  });

  test('never rounds a time, and leaves numbers inside text alone', () => {
    const name = '{"intValue":12345678901234567890}';
    const span = { traceId, spanId, name, startTimeUnixNano: '@', endTimeUnixNano: '1790000000123456789' };
    const { spans } = read(JSON.stringify(ofSpans(span)).replace('"@"', ' 1790000000123456781'));
    expect(spans).toMatchObject([{ name, startNs: 1790000000123456781n, endNs: 1790000000123456789n }]);
  });

  test.each([
    ['{"intValue":"-7"}', -7],
    ['{"intValue":-7}', -7],
    ['{"intValue":9007199254740993}', '9007199254740993'],
    ['{"intValue":"-9223372036854775808"}', '-9223372036854775808'],
    ['{"intValue":1e30}', 1e30],
    ['{"intValue":10000000000000000000}', 1e19],
    ['{"doubleValue":"NaN"}', null],
    ['{"doubleValue":"-Infinity"}', null],
    ['{"doubleValue":null}', null],
    ['{}', null],
    ['{"bytesValue":"AQI="}', 'AQI='],
    ['{"stringValue":"a\\u0000b\\ud83d"}', 'a\uFFFDb\uFFFD'],
    ['{"kvlistValue":{"values":[{"key":"__proto__","value":{"intValue":1}}]}}', JSON.parse('{"__proto__":1}')],
  ])('reads %s', (text, expected) => expect(decoded(text)).toEqual(expected));

  test('keeps any value', () => {
    fc.assert(
      fc.property(fc.jsonValue(), (value) => {
        const plain = JSON.parse(JSON.stringify(value, (_, item) => (Math.abs(item) > 2 ** 53 ? 0.5 : item)));
        expect(decoded(JSON.stringify(anyValue(plain)))).toEqual(plain);
      }),
      { seed: 1 },
    );
  });

  test('reads text as JSON.parse does, however it is escaped', () => {
    const pieces = ['a', 'é', '😀', '\\n', '\\"', '\\\\', '\\/', '\\u00e9', '\\uD83D', '\\ude00', 'x'.repeat(99)];
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...pieces)), (chosen) => {
        const text = `"${chosen.join('')}"`;
        expect(decoded(`{ "string\\u0056alue"\r\n:\t${text} }`)).toBe(JSON.parse(text).toWellFormed());
      }),
      { seed: 3, numRuns: 500 },
    );
  });

  test('takes or refuses each character as JSON.parse does, wherever in a text it stands', () => {
    for (let code = 0; code < 256; code++) {
      for (let before = 0; before < 8; before++) {
        const text = `"${'!#]é'.repeat(2).slice(0, before)}${String.fromCharCode(code)}!#] tail"`;
        const read = () => decoded(`{"stringValue":${text}}`);
        if (code < 32 || code === 34 || code === 92) expect(read).toThrow('the body is not JSON');
        else expect(read()).toBe(JSON.parse(text));
      }
    }
  });

  test('calls broken exactly what JSON.parse does', () => {
    const pieces = [...'{}[]",:\\ \n-.e01u', 'null', 'true', '"a"', '"a":', '\\u0041', '{}', '[]'];
    const throws = (run, kind) => {
      try {
        return run() && false;
      } catch (error) {
        return error instanceof kind;
      }
    };
    const places = [
      (text) => `{"x":${text}}`,
      (text) => `{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"${text}"}]}]}]}`,
    ];
    fc.assert(
      fc.property(
        fc.array(fc.constantFrom(...pieces), { maxLength: 6 }),
        fc.constantFrom(...places),
        (chosen, place) => {
          const text = place(chosen.join(''));
          return throws(() => transcode(text), MalformedOtlp) === throws(() => JSON.parse(text), SyntaxError);
        },
      ),
      { seed: 4, numRuns: 10_000 },
    );
  });

  test.each(['', '[]', '{"resourceSpans":', '{"resourceSpans":{}}', '{"resourceLogs":[]}'])('refuses %j', (text) => {
    expect(() => transcode(text)).toThrow(MalformedOtlp);
  });
});

test.each([
  ['trace id', { traceId: '0'.repeat(32), spanId }],
  ['trace id', { traceId: 'f'.repeat(100_000), spanId }],
  ['span id', { traceId, spanId: 'xyz' }],
  ['parent span id', { traceId, spanId, parentSpanId: 'ab' }],
  ['boolValue must be', spanWith({ arrayValue: { values: [{ boolValue: 'yes' }] } })],
  ['nested more than', spanWith(anyValue(JSON.parse(`${'['.repeat(200)}${']'.repeat(200)}`)))],
  ['not null', null],
])('a bad span is rejected alone: %s', (reason, bad) => {
  const { spans, rejections } = read(ofSpans(spanWith({}), bad, spanWith({})));
  expect([spans.length, rejections]).toEqual([2, [expect.stringContaining(reason)]]);
});

test('each trace gets its own resource and scope, wherever they stand', () => {
  const spans = [...flowSpans({ traceId }), { traceId: newId(), spanId, parentSpanId: newId(8) }];
  const [{ resource, scopeSpans }] = otlpJson(spans).resourceSpans;
  const { fragments } = read({
    resourceSpans: [{ scopeSpans: [{ ...scopeSpans[0], scope: { name: 's' } }], resource }],
  });
  const described = { resource: new Map([['service.name', 'shop']]), scope: { name: 's' } };
  expect(fragments.map(({ hasTop, body }) => [hasTop, decodeSpans(body)])).toMatchObject([
    [true, [described, described]],
    [false, [described]],
  ]);
});

test('a log record of no trace is let go without complaint, and any event name can be read', () => {
  const named = { traceId, attributes: keyValues({ 'event.name': { toString: 1 } }) };
  const { logs, rejections } = read(ofLogs({ traceId: 'none' }, {}, named), 'logs');
  expect([logs.length, rejections]).toEqual([1, []]);
});

describe('a request that would cost far more than its size is refused', () => {
  const repeated = (bytes, count) => Buffer.alloc(bytes.length * count, bytes);

  test.each([
    ['brackets', `{"x":${'['.repeat(2 ** 22)}`, /nested more than/],
    ['empty objects', `{"x":[${'{},'.repeat(5e6)}{}]}`, /5,000,000 values/],
    ['bad spans', JSON.stringify(ofSpans('@')).replace('"@"', `${'1,'.repeat(300_000)}1`), /200,000 records/],
  ])('JSON of %s', (_, text, reason) => expect(() => transcode(text)).toThrow(reason));

  test('but not for brackets and quotes in text', () => {
    const text = '["\\'.repeat(2 ** 20);
    expect(decoded(JSON.stringify({ stringValue: text })) === text).toBe(true);
  });

  test.each([
    ['empty spans', () => field(1, field(2, repeated(field(2), 1e6)))],
    ['empty resources', () => repeated(field(1), 6e6)],
    ['empty events', () => field(1, field(2, field(2, ids, repeated(field(11), 6e6))))],
    [
      'one large resource for many traces',
      () => {
        const spans = Array.from({ length: 300 }, () => ({ traceId: newId(), spanId }));
        return transcode(otlpJson(spans, { large: 'x'.repeat(2 ** 20) })).request;
      },
    ],
  ])('protobuf of %s', (_, build) => expect(() => splitByTrace('traces', build())).toThrow(RequestTooLarge));
});

describe.each([
  [
    'traces',
    decodeSpans,
    otlpJson([
      {
        traceId,
        spanId,
        startMs: 1,
        kind: 2,
        flags: 1,
        status: { code: 2 },
        links: [{ traceId }],
        events: [{ name: 'e' }],
        attributes: { a: [1, 0.5, true, { b: 'c' }] },
      },
    ]),
  ],
  ['logs', decodeLogs, ofLogs({ traceId, spanId, timeUnixNano: '1', body: anyValue({ a: [-1, 0.5, true, 'b'] }) })],
])('damaged %s are refused, or else stored so that they can be read', (signal, decode, json) => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255), fc.nat(8)), { minLength: 1, maxLength: 3 });
  const fuzz = (original, toProtobuf) => {
    let stored = 0;
    const survives = (changes) => {
      const damaged = Buffer.from(original);
      for (const [at, byte, length] of changes) {
        const start = at % damaged.length;
        damaged.fill(byte, start, Math.min(damaged.length, start + (length > 6 ? 11 : 1)));
      }
      let fragments = [];
      try {
        ({ fragments } = splitByTrace(signal, toProtobuf(damaged)));
      } catch (error) {
        if (!(error instanceof MalformedOtlp)) throw error;
      }
      stored += fragments.length;
      return fragments.every(({ traceId, body }) => decode(body).every((record) => record.traceId === traceId));
    };
    fc.assert(fc.property(edits, survives), { seed: 2, numRuns: 10_000 });
    expect(stored).toBeGreaterThan(500);
  };

  test('protobuf', () => fuzz(transcode(json, signal).request, (bytes) => bytes));
  test('JSON', () => fuzz(JSON.stringify(json), (bytes) => jsonToProtobuf(signal, bytes).request));
});

test('a number that is too long to decode is not stored', () => {
  const kind = Buffer.of(48, ...Array(12).fill(128), 1);
  expect(splitByTrace('traces', field(1, field(2, field(2, ids, kind)))).rejections).toHaveLength(1);
});
