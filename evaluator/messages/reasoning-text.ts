import type { Part } from '../../model/content.ts';
import { readCall, readParts } from './parts.ts';
import type { ModelReply } from './reply.ts';

const THINKING = /^\s*<think>(.*?)<\/think>/s;
const MOVE = /\n(?:Action: (.{1,200})\nAction Input:|(?:Final )?Answer:)/;

/**
 * Open reasoning models write their thought in `<think>` tags before the answer, and a ReAct agent's model writes it
 * before a tool call or the answer. This parts the one text.
 */
export function withThoughtApart(reply: ModelReply | undefined): ModelReply | undefined {
  const parts = reply?.content.parts ?? [];
  const text = parts.length === 1 && parts[0] && 'text' in parts[0] ? parts[0].text : '';
  const [tagged, thought = ''] = THINKING.exec(text) ?? [];
  if (reply && tagged) {
    const apart = readParts([{ type: 'reasoning', text: thought.trim() }, text.slice(tagged.length).trimStart()]);
    return { ...reply, content: { role: 'model', parts: apart } };
  }
  const move = text.startsWith('Thought:') ? MOVE.exec(text) : null;
  if (!reply || !move) return reply;
  const rest = text.slice(move.index + move[0].length).trim();
  // A model may go on to imagine the tool's result.
  const [args = ''] = rest.split('\nObservation:', 1);
  const made: Part = move[1] ? { function_call: readCall({ name: move[1].trim(), args }) } : { text: rest };
  return { ...reply, content: { role: 'model', parts: [{ text: text.slice(0, move.index), thought: true }, made] } };
}
