import { type Content, type Part, textOf } from '../../model/content.ts';

type Conversation = {
  /** Every system message, as one. */
  system: Content | undefined;
  /** The messages before the prompt, tool traffic included. */
  history: Content[];
  prompt: Content | null;
  /** The messages after the prompt: calls, results and perhaps the answer. */
  later: Content[];
};

function isToolPart(part: Part): boolean {
  return 'function_call' in part || 'function_response' in part;
}

function isSpokenPart(part: Part): boolean {
  return 'text' in part ? !part.thought : !isToolPart(part);
}

export function hasToolParts(message: Content): boolean {
  return message.parts.some(isToolPart);
}

/** Whether a message says or shows something, beyond thoughts, calls and results. */
export function isSpoken(message: Content): boolean {
  return message.parts.some(isSpokenPart);
}

/** What the user and the model said to each other, without system text, thoughts, calls or results. */
export function spokenTurns(messages: Content[]): Content[] {
  return messages.filter((message) => message.role !== 'system' && isSpoken(message)).map(spokenOnly);
}

function spokenOnly(message: Content): Content {
  return message.parts.every(isSpokenPart)
    ? message
    : { role: message.role, parts: message.parts.filter(isSpokenPart) };
}

/**
 * Splits messages at the user's current turn: the last one that holds `words`, if these are known, and otherwise
 * the last in which the user says something. A tool's result is never the prompt.
 */
export function splitConversation(messages: Content[], words?: string): Conversation {
  const system = messages.filter((message) => message.role === 'system' && message.parts.length > 0);
  const turns = messages.filter((message) => message.role !== 'system');
  let at = words ? turns.findLastIndex((turn) => turn.role === 'user' && textOf(turn).includes(words)) : -1;
  if (at < 0) at = turns.findLastIndex((turn) => turn.role === 'user' && isSpoken(turn));
  const prompt = turns[at];
  return {
    system: system.length > 1 ? { role: 'system', parts: system.flatMap(onNewParagraph) } : system[0],
    history: turns.slice(0, Math.max(at, 0)),
    prompt: prompt ? spokenOnly(prompt) : null,
    later: turns.slice(at + 1),
  };
}

function onNewParagraph(message: Content, index: number): Part[] {
  return index === 0 ? message.parts : [{ text: '\n\n' }, ...message.parts];
}

/**
 * The answer in a model's message, or null if it still waits for a tool. Where the message holds whole tool rounds,
 * the answer is what follows the last result.
 */
export function answerIn(message: Content): Content | null {
  const at = message.parts.findLastIndex(isToolPart);
  if (at >= 0 && 'function_call' in (message.parts[at] as Part)) return null;
  const answer: Content = { role: 'model', parts: message.parts.slice(at + 1) };
  return isSpoken(answer) ? answer : null;
}
