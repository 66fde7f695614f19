// Genkit's rows hold a flow's own argument and result, which can be any JSON.
import { contentOf } from '../../../model/content.ts';
import { isObject, type Json } from '../../../model/json.ts';
import { splitConversation } from '../../messages/conversation.ts';
import { answeredIn, askedIn } from '../../reconstruct/app-values.ts';
import { contentIn } from './content.ts';
import { type Reading, requestReading } from './exchange.ts';

export function inputReading(input: Json | undefined): Reading {
  if (input === undefined) return {};
  if (input === null) return { input };
  if (typeof input !== 'object') return { input, prompt: contentOf('user', String(input)) };
  const { question, messages = [] } = askedIn(input);
  if (question) {
    const { system, history } = splitConversation([...messages, question]);
    const repeated = JSON.stringify(history.at(-1)) === JSON.stringify(question);
    const conversation_history = repeated ? history.slice(0, -1) : history;
    return { input, prompt: question, system_instruction: system, conversation_history };
  }
  const request =
    messages.length > 0 ? (isObject(input) && requestReading(input)) || requestReading(messages) : undefined;
  return request?.prompt ? { ...request, input } : { input, prompt: contentOf('user', input) };
}

/** Genkit gives a run that failed the output `""`. */
export function outputReading(output: Json | undefined, failed: boolean): Reading {
  if (output === undefined || (failed && (output === '' || output === null))) return {};
  const answer = answeredIn(output);
  return { output, response: answer === undefined ? contentIn(output, 'model') : answer };
}
