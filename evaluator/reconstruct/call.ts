import { type Content, type FunctionCall, textOf } from '../../model/content.ts';
import type { Usage } from '../../model/reconstruction.ts';
import type { RecordedRequest } from '../dialects/dialect.ts';
import { answerIn, isSpoken, splitConversation } from '../messages/conversation.ts';
import type { Step } from './step.ts';

/** One real call of a model or a tool, however many spans recorded it. */
export class Call {
  /** The span nearest to the call itself. */
  readonly step: Step;
  /** Every span that recorded it, outermost first. */
  readonly steps: Step[];
  /** The tool, retriever or guardrail that made the call for its own purposes. */
  host: Step | undefined;
  /** The agent or flow on whose behalf it was made. */
  owner: Step | undefined;

  constructor(step: Step) {
    this.step = step;
    this.steps = [step];
  }

  /** What the first of its spans that knows says. */
  first<T>(read: (step: Step) => T | undefined): T | undefined {
    for (const step of this.steps) {
      const value = read(step);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  get spanIds(): string[] {
    return this.steps.map((step) => step.span.spanId);
  }

  /** Why it failed. An inner attempt that failed does not count if the span around it still has a reply. */
  get error(): string | undefined {
    const error = this.first((step) => step.error);
    const [outer] = this.steps;
    return error !== undefined && outer?.error === undefined && outer?.reply?.content.parts.length ? undefined : error;
  }

  get usage(): Usage | undefined {
    return this.first((step) => step.usage);
  }

  /** A request whose messages are all empty was recorded with content capture off, and counts as missing. */
  get request(): RecordedRequest | undefined {
    const recorded = ({ request }: Step): RecordedRequest | undefined =>
      request?.messages.some(isSpoken) ? request : undefined;
    const whole = (step: Step): RecordedRequest | undefined => (step.request?.lost ? undefined : recorded(step));
    // A span around the call may have seen only the template from which the messages were made.
    const several = (step: Step): RecordedRequest | undefined => (step.request?.messages[1] ? whole(step) : undefined);
    return this.first(several) ?? this.first(whole) ?? this.first(recorded);
  }

  /** The text of the last user turn in its request. */
  get promptText(): string {
    return textOf(splitConversation(this.request?.messages ?? []).prompt).trim();
  }

  /** All that the model replied. */
  get reply(): Content | undefined {
    if (this.error !== undefined) return undefined;
    return (
      this.first(({ reply }) => (reply?.content.parts.length ? reply.content : undefined)) ??
      this.first((step) => step.reply?.content)
    );
  }

  /** The reply, if it is an answer and not a request for tools. */
  get answer(): Content | null {
    const { reply } = this;
    return reply ? answerIn(reply) : null;
  }

  get answerText(): string {
    return textOf(this.answer).trim();
  }

  get toolRequests(): FunctionCall[] {
    const requests: FunctionCall[] = [];
    for (const part of this.reply?.parts ?? []) if ('function_call' in part) requests.push(part.function_call);
    return requests;
  }
}
