import type { EvalCase } from '../../../model/eval-case.ts';
import type { RubricSpec } from './rubric-metric.ts';

type Outline = Pick<RubricSpec, 'requires' | 'writtenFrom' | 'judgedOn' | 'scope'>;

const ANSWER: Outline = {
  scope: 'turn',
  requires: ['prompt', 'response'],
  writtenFrom: [],
  judgedOn: ['system_instruction', 'context', 'conversation_history', 'prompt', 'response'],
};

const CHAT: Outline = { ...ANSWER, scope: 'conversation', requires: ['conversation_history', 'prompt', 'response'] };

const AGENT: Outline = {
  ...ANSWER,
  writtenFrom: ['system_instruction', 'tools'],
  judgedOn: [...ANSWER.judgedOn, 'tools', 'intermediate_events'],
};

const AGENT_CHAT: Outline = { ...AGENT, scope: 'conversation', requires: ['prompt'] };

const GENERAL = `whatever matters most for this request: that each part of it is answered, that the content is right \
and complete, and that the form, length and tone are what was asked for.`;

const TEXT = `the writing alone: grammar and spelling, clear and natural wording, an order that is easy to follow, no \
repetition, and a tone and layout that suit the request. They are not about whether the content is right.`;

const TOOL_USE = `the use of tools alone: that the tools which the request needs are called, with arguments that match \
what the user said and the tool's parameters, in a workable order, with no needless or repeated calls. If it needs no \
tool, good work calls none. They are not about the wording of the answer.`;

function withoutTools({ tools, conversation_history, intermediate_events, response }: EvalCase): string | undefined {
  const turns = [...conversation_history, ...intermediate_events.map(({ content }) => content), response];
  const called = turns.some((turn) => turn?.parts.some((part) => 'function_call' in part));
  return called || tools?.length ? undefined : 'The case declares no tools and calls none.';
}

export const RUBRIC_SPECS: RubricSpec[] = [
  {
    ...ANSWER,
    name: 'general_quality',
    description: 'The share of rubrics met, written for whatever the prompt calls for',
    focus: GENERAL,
    acceptsGroup: (group) => !RUBRIC_SPECS.some(({ name }) => group.toLowerCase().startsWith(name)),
  },
  {
    ...ANSWER,
    name: 'text_quality',
    description: 'The share of rubrics met on grammar, clarity and structure',
    focus: TEXT,
    judgedOn: ['system_instruction', 'conversation_history', 'prompt', 'response'],
  },
  {
    ...ANSWER,
    name: 'instruction_following',
    description: 'The share of the instructions given that the response keeps',
    writtenFrom: ['system_instruction'],
    focus: `the instructions alone: one for the task itself, and one for each explicit demand on content, format, length, \
language or tone, and each prohibition, in the prompt, the system instruction or an earlier turn that still applies. \
Add no demand of your own.`,
  },
  {
    ...AGENT,
    name: 'final_response_quality',
    description: "The share of rubrics met by an agent's answer, given what its tools returned",
    focus: `the final answer: that it gives the user all that was asked for, agrees with what the tools returned, is honest \
about anything that failed, and keeps to the system instruction. You cannot know what the tools will return, so refer \
to their results without guessing them.`,
  },
  {
    ...AGENT,
    name: 'final_response_reference_free',
    description: "The share of the row's own rubrics that the response meets",
    acceptsGroup: () => true,
  },
  {
    ...AGENT,
    name: 'tool_use_quality',
    description: 'The share of rubrics met on the choice, arguments and order of tool calls',
    requires: ['prompt'],
    focus: TOOL_USE,
    skips: withoutTools,
  },
  {
    ...CHAT,
    name: 'multi_turn_general_quality',
    description: 'The share of rubrics met over a whole conversation',
    focus: `${GENERAL} What the user said earlier must be remembered, and a later message overrides an earlier one.`,
  },
  {
    ...CHAT,
    name: 'multi_turn_text_quality',
    description: 'The share of rubrics met on the writing of a whole conversation',
    focus: TEXT,
    judgedOn: ['system_instruction', 'conversation_history', 'prompt', 'response'],
  },
  {
    ...AGENT_CHAT,
    name: 'multi_turn_task_success',
    description: "The share of the user's goals that were reached by the end of the conversation",
    focus: `outcomes alone: one for each goal that the user still had at the end, with its conditions, saying that it was \
in fact reached. A promise or an attempt does not reach a goal. They are not about the route taken.`,
  },
  {
    ...AGENT_CHAT,
    name: 'multi_turn_tool_use_quality',
    description: 'The share of rubrics met on the tool calls of a whole conversation',
    focus: TOOL_USE,
    skips: withoutTools,
  },
  {
    ...AGENT_CHAT,
    name: 'multi_turn_trajectory_quality',
    description: 'The share of rubrics met on the route that an agent took',
    focus: `the route taken: that facts are gathered before they are acted on, that the user is asked only for what is \
missing, that errors and changes of mind are dealt with, and that there are no loops or detours. They are not about \
whether the goal was reached.`,
  },
];
