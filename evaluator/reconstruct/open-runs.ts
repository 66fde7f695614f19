import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../../model/json.ts';
import { asObject } from '../messages/values.ts';
import type { Call } from './call.ts';
import { addTo } from './groups.ts';
import { REACH } from './outline.ts';
import type { ToolRun } from './tool-runs.ts';

/** The requests for tools that no span has carried out yet. */
export class OpenRuns {
  // Stacks, with the likeliest run on top: the earliest of the latest round.
  readonly #all: ToolRun[] = [];
  readonly #byName = new Map<string, ToolRun[]>();
  readonly #byId = new Map<string | undefined, ToolRun[]>();
  /** The runs that have failed since the last request. */
  #failed: ToolRun[] = [];

  /** Adds the requests of one model reply. */
  add(round: ToolRun[]): void {
    if (round.length > 0) this.#failed = [];
    for (const run of round.toReversed()) {
      this.#all.push(run);
      addTo(this.#byName, run.call.name, run);
      if (run.call.id) addTo(this.#byId, run.call.id, run);
    }
  }

  /** The request that a tool's span carries out, for the first time or as the app's own retry. */
  find(ran: Call): ToolRun | undefined {
    const retried = this.#failed.slice(-REACH).find((run) => run.ran && isRetry(run.ran, ran));
    const run = retried ?? this.#findOpen(ran);
    if (run && !retried && ran.error !== undefined) this.#failed.push(run);
    return run;
  }

  /** By its id, else its name and arguments, else its name and order. */
  #findOpen(ran: Call): ToolRun | undefined {
    const [identified] = topOf(this.#byId.get(ran.first((step) => step.read('callId'))));
    if (identified) return identified;
    const named = this.#byName.get(ran.step.name);
    const open = topOf(named ?? this.#all);
    if (named && open.length < 2) return open[0];

    const input = ran.first((step) => step.input);
    const exact = open.find(({ call }) => isDeepStrictEqual(call.args, input));
    // A span may be named after the function behind a tool, and then only its arguments tell.
    if (!named) return Object.keys(asObject(input)).length > 0 ? exact : undefined;
    // LangChain's instrumentations reduce an object with one field to its value, and Python's write it as a literal.
    const text = JSON.stringify(input ?? null);
    const isIn = (value: Json): boolean => typeof value === 'object' || text.includes(String(value));
    const resembles = ({ call, askedBy }: ToolRun): boolean =>
      askedBy === open[0]?.askedBy && Object.values(asObject(call.args)).every(isIn);
    return exact ?? open.find(resembles) ?? open[0];
  }
}

function isRetry(earlier: Call, later: Call): boolean {
  if (earlier.error === undefined || later.step.span.startNs < earlier.step.span.endNs) return false;
  const [id, laterId] = [earlier, later].map((ran) => ran.first((step) => step.read('callId')));
  if (id && laterId) return id === laterId;
  const [input, laterInput] = [earlier, later].map((ran) => ran.first((step) => step.input));
  return earlier.step.name === later.step.name && input !== undefined && isDeepStrictEqual(input, laterInput);
}

function topOf(stack: ToolRun[] = []): ToolRun[] {
  while (stack.at(-1)?.ran) stack.pop();
  return stack
    .slice(-REACH)
    .filter(({ ran }) => !ran)
    .reverse();
}
