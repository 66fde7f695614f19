import type { JSONSchema7 } from '@ai-sdk/provider';
import { toJSONSchema, type ZodType } from 'zod';
import type { Json } from '../../model/json.ts';
import type { JudgeExchange, JudgeRequest } from '../../model/judge.ts';
import { cleanText } from '../../model/text.ts';
import type { LanguageModel, ModelReply, ModelRequest } from './language-model.ts';
import { type Loan, untraced } from './loan.ts';
import { ModelError, quote } from './model-error.ts';
import { writePrompt } from './prompt.ts';
import { readReply, surplusItem } from './reply.ts';
import { INPUT_TOKENS, type ModelSettings } from './settings.ts';

/** Puts one question to the judge. Only an answer that fits the schema is returned, or cached. */
export async function askJudge<Answer>(
  model: LanguageModel,
  request: JudgeRequest<Answer>,
  loan: Loan,
): Promise<Answer> {
  const { settings } = model;
  const { $schema, ...schema } = toJSONSchema(request.schema) as JSONSchema7;
  const maxTokens = settings.maxInputTokens ?? INPUT_TOKENS.judge;
  const { system, user, cuts } = writePrompt(request.instructions, request.data, schema, maxTokens);
  const exchange: JudgeExchange = { system, user, cached: true };
  loan.exchanges.push(exchange);
  loan.cuts.push(...cuts);

  const call: ModelRequest = {
    prompt: [
      { role: 'system', content: system },
      { role: 'user', content: [{ type: 'text', text: user }] },
    ],
    // The providers' packages drop this for the models that refuse it.
    temperature: 0,
    responseFormat: settings.structuredOutput ? { type: 'json', name: 'verdict', schema } : undefined,
  };
  async function compute(): Promise<string> {
    exchange.cached = false;
    const reply = await untraced(() => model.generate(call, loan.options));
    exchange.reply = cleanText(reply.text);
    checkFinish(reply, settings);
    return JSON.stringify(
      checkAnswer(readReply(exchange.reply, schema, user), exchange.reply, schema, request.schema, settings),
    );
  }
  const identity = [loan.borrower, settings.name, settings.baseUrl, call];
  const answer = await loan.remember(identity, compute, loan.options.signal);
  exchange.reply ??= answer;
  return request.schema.parse(JSON.parse(answer));
}

function checkFinish({ finishReason: { unified, raw }, text }: ModelReply, settings: ModelSettings): void {
  const { name, maxOutputTokens } = settings;
  if (raw === 'model_context_window_exceeded') {
    throw new ModelError('context_overflow', `${name} ran out of context. Lower maxInputTokens for this model.`);
  }
  if (unified === 'length') {
    throw new ModelError('malformed', `The reply of ${name} was cut off. maxOutputTokens is ${maxOutputTokens}.`);
  }
  if (unified === 'content-filter' || raw === 'RECITATION') {
    throw new ModelError('refusal', `${name} refused to judge: ${quote(text || (raw ?? 'filtered'), settings)}`);
  }
}

function checkAnswer(
  value: Json | undefined,
  text: string,
  schema: JSONSchema7,
  parser: ZodType,
  settings: ModelSettings,
): unknown {
  if (value === undefined) {
    throw new ModelError(
      'malformed',
      `The reply of ${settings.name} is not JSON: ${quote(text, settings) || '(empty)'}`,
    );
  }
  const issue = parser.safeParse(value).error?.issues[0];
  if (issue) {
    const where = issue.path.join('.') || 'the top';
    throw new ModelError('malformed', `The reply of ${settings.name} is wrong at ${where}: ${issue.message}`);
  }
  const surplus = surplusItem(value, schema);
  if (surplus) throw new ModelError('malformed', `The reply of ${settings.name} has a verdict too many: ${surplus}.`);
  return value;
}
