import { contentOf } from '../../../model/content.ts';
import { UserError } from '../../../model/errors.ts';
import { type EvalCase, emptyCase } from '../../../model/eval-case.ts';
import { isObject, type Json, type JsonObject, jsonText, parseJson } from '../../../model/json.ts';
import { readDocuments } from '../../messages/documents.ts';
import { readFinishReason } from '../../messages/reply.ts';
import { withSystem } from '../../messages/request.ts';
import { readTools } from '../../messages/tools.ts';
import { asList, asObject, asText } from '../../messages/values.ts';
import { type Cells, cellsOf } from '../columns.ts';
import { nested } from '../loose-json.ts';
import { agentReading } from './agent.ts';
import { checkTurns, contentIn, eventsIn, historyIn, isTurn, messageIn, shown } from './content.ts';
import { errorText, type Reading, requestReading, responseReading } from './exchange.ts';
import { inputReading, outputReading } from './genkit.ts';
import { isOwnCase } from './own-case.ts';

type Extra = Map<string, Json>;

/** The case in a row of any shape. Its id is empty if the row has none. */
export function caseOf(row: Json): EvalCase {
  if (isObject(row) && isOwnCase(row)) return row;
  const sorted = isObject(row) ? cellsOf(withRequestApart(row)) : undefined;
  if (!sorted) return merge([inputReading(row)]);
  const { cells } = sorted;
  const extra: Extra = new Map(sorted.others);
  if (extra.get('format') === 'observability') unpackObservability(cells, extra);

  const request = requestIn(cells, extra);
  const [candidate, ...rivals] = asList(nested(cells.responses));
  if (rivals.length > 0) extra.set('responses', cells.responses ?? null);
  const reply = responseReading(cells.response ?? candidate, request !== undefined);
  const own = columnReading(cells, extra);
  // A failed line of a Gemini batch says why in `status`.
  const status = request && !reply.response && !reply.later ? asText(extra.get('status')) : undefined;
  if (request && (status || extra.get('status') === '')) extra.delete('status');
  if (request?.later && reply.later) reply.later = [...request.later, ...reply.later];

  const evalCase = merge([
    own,
    (Array.isArray(cells.prompt) && requestReading(cells.prompt)) || { prompt: contentIn(cells.prompt, 'user') },
    { error: status },
    reply,
    request ?? {},
    inputReading(cells.input),
    outputReading(cells.output, own.error !== undefined),
    agentReading(extra.get('agent_data'), extra.get('agent_info')),
  ]);
  if (extra.size > 0) evalCase.extra = Object.fromEntries(extra);
  return evalCase;
}

/** A batch line joined by hand has its request under `body`, and chat logs put the messages in the row itself. */
function withRequestApart(row: JsonObject): JsonObject {
  if (row.custom_id && isObject(row.body) && !row.request) {
    const { body, method, url, ...rest } = row;
    return { ...rest, request: body };
  }
  if (!Array.isArray(row.messages ?? row.contents) || 'request' in row || !cellsOf(row)) return row;
  const { messages, contents, ...rest } = row;
  return requestReading(messages ?? contents) ? { ...rest, request: messages ?? contents ?? null } : row;
}

/** Vertex's observability rows hold OpenTelemetry's messages as JSON, or as JSON Lines in one string. */
function unpackObservability(cells: Cells, extra: Extra): void {
  extra.delete('format');
  for (const column of ['request', 'response', 'system'] as const) {
    const cell = nested(cells[column]);
    const lines = typeof cell === 'string' ? cell.trim().split('\n').map(parseJson) : [];
    cells[column] = lines.length > 0 && lines.every(isObject) ? lines : cell;
  }
  if (typeof cells.system !== 'object') return;
  const parts = asList(cells.system).map((part) => (asObject(part).role ? part : { type: 'text', ...asObject(part) }));
  cells.system = withSystem(parts, [])[0];
}

function requestIn({ request: cell, prompt }: Cells, extra: Extra): Reading | undefined {
  if (cell === undefined || cell === null) return undefined;
  const value = nested(cell);
  const turns = asList(asObject(value).messages ?? asObject(value).contents ?? value);
  if (turns.some(isTurn)) checkTurns(turns, 'request');
  const reading = requestReading(value);
  // Beside a prompt, plain text under `request` is that prompt in a template.
  if (prompt && (typeof value === 'string' || !reading)) return void extra.set('request', cell);
  if (reading || value === '') return reading;
  throw new UserError(`request has no messages or contents that can be read: ${shown(cell)}`);
}

/** What the columns say outright. A column that does not hold what its name suggests is the user's own. */
function columnReading(cells: Cells, extra: Extra): Reading {
  const keep = (name: string, cell: Json | undefined): undefined => void (cell && extra.set(name, cell));
  const tools = readTools(nested(cells.tools));
  const settings = nested(cells.settings);
  const more = nested(cells.extra);
  if (isObject(more)) for (const [key, value] of Object.entries(more)) extra.set(key, value);
  else keep('extra', more);
  const { reference = null } = cells;
  // Genkit's evaluators compare a reference with the flow's result, type and all.
  const typed =
    reference !== null && (cells.input !== undefined || cells.output !== undefined) && !messageIn(reference);
  return {
    id: jsonText(cells.id ?? ''),
    context: readDocuments(nested(cells.context)),
    conversation_history: cells.history ? historyIn(cells.history) : undefined,
    intermediate_events: cells.events ? eventsIn(cells.events) : undefined,
    system_instruction: contentIn(cells.system || null, 'system'),
    reference: typed ? contentOf('model', reference) : contentIn(reference, 'model'),
    session_inputs: nested(cells.session) ?? undefined,
    tools: tools.length > 0 ? tools : keep('tools', cells.tools),
    request_settings: isObject(settings) ? settings : keep('request_settings', settings),
    error: cells.error && !/^(?:false|none|null|0)$/i.test(jsonText(cells.error)) ? errorText(cells.error) : undefined,
    finish_reason: readFinishReason(cells.finishReason),
    traceIds: asList(nested(cells.traceIds || null)).map(jsonText),
  };
}

/** For each field, the first reading that has something to say wins. */
function merge(readings: Reading[]): EvalCase {
  const merged: Reading = emptyCase();
  for (const reading of readings.reverse()) {
    for (const key in reading) {
      const value = reading[key as keyof Reading];
      const isTyped = key === 'input' || key === 'output' || key === 'session_inputs';
      const silent = value === undefined || (!isTyped && (value === null || (Array.isArray(value) && !value.length)));
      if (!silent) (merged as Record<string, unknown>)[key] = value;
    }
  }
  if (!merged.later) return merged as EvalCase;
  const { later, ...evalCase } = merged as EvalCase & Reading;
  if (evalCase.intermediate_events.length > 0) return evalCase;
  const events = later?.map((content, at) => ({ event_id: `event-${at + 1}`, author: 'model', content }));
  return { ...evalCase, intermediate_events: events ?? [] };
}
