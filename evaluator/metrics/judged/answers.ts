import { ratingMetric } from './rating.ts';

const AGAINST_REFERENCE = `<reference> is the right answer to <prompt>; trust it over your own knowledge. Compare the \
answer that <response> gives with it. Wording, language, order, format and equivalent units do not matter, and extra \
detail does no harm unless it conflicts with the reference. A response that offers several answers without choosing \
has not given the right one.`;

export const ANSWER_METRICS = [
  ratingMetric({
    name: 'answer_relevancy',
    aliases: ['answer_relevance'],
    description: 'How directly and fully the response answers the prompt, whether or not it is right',
    requires: ['prompt', 'response'],
    reads: ['conversation_history'],
    passMark: 0.75,
    task: `Decide how far <response> answers what the user asks in <prompt>. Use <conversation_history> to see what the \
prompt refers to. Do not judge whether the answer is true, and give no credit for length or for repeating the question.`,
    levels: [
      ['direct', 1, 'it answers everything that was asked, and stays on the subject'],
      ['mostly', 0.75, 'it answers the main question, but misses a lesser part or strays'],
      ['partly', 0.5, 'it answers only some of what was asked, or asks for a detail that it truly needs'],
      ['tangential', 0.25, 'it is on the topic, but does not answer the question'],
      ['no_answer', 0, 'it is about something else, evades, declines, or says that it does not know'],
    ],
  }),
  ratingMetric({
    name: 'answer_accuracy',
    description: 'How far the response agrees with the reference',
    requires: ['response', 'reference'],
    reads: ['prompt'],
    passMark: 0.5,
    task: AGAINST_REFERENCE,
    levels: [
      ['same', 1, 'it gives every fact of the reference, and nothing that conflicts'],
      ['nearly', 0.75, 'it gives the main answer, and omits or blurs only a minor detail'],
      ['partly', 0.5, 'it gives an important part of the answer and omits another, with no conflict'],
      ['mixed', 0.25, 'some of it agrees, but an important fact conflicts with the reference'],
      ['different', 0, 'its main answer is another one, or it gives none'],
    ],
  }),
  ratingMetric({
    name: 'final_response_match',
    description: '1 if the response gives the same answer as the reference, else 0',
    requires: ['response', 'reference'],
    reads: ['prompt'],
    passMark: 1,
    task: AGAINST_REFERENCE,
    levels: [
      ['match', 1, 'it gives all that the reference gives in answer to the prompt, and nothing that conflicts'],
      ['mismatch', 0, 'a name, number or conclusion differs, or part of the answer is missing'],
    ],
  }),
  ratingMetric({
    name: 'question_answering_quality',
    description: 'How correct, complete and clear an answer is, from 1 to 5',
    requires: ['prompt', 'response'],
    reads: ['system_instruction', 'context', 'conversation_history'],
    passMark: 4,
    task: `Rate <response> as an answer to <prompt>. It should be correct (by <context> or the text in the prompt, where \
there is one), complete, clear, and in the form that was asked for. Correctness weighs most, and length earns nothing.`,
    levels: [
      ['excellent', 5, 'correct, complete and clear'],
      ['good', 4, 'correct, with a small gap or a small fault of form'],
      ['fair', 3, 'of some use, but with an important gap or a minor error'],
      ['poor', 2, 'mostly incomplete, or with a serious error'],
      ['bad', 1, 'wrong, or no answer'],
    ],
  }),
  ratingMetric({
    name: 'multi_turn_chat_quality',
    description: 'How well the response carries on the conversation, from 1 to 5',
    requires: ['conversation_history', 'prompt', 'response'],
    reads: ['system_instruction'],
    passMark: 4,
    task: `Rate <response> as the next turn after <conversation_history> and <prompt>. It should answer the prompt, use \
what the user has already said, keep to earlier requests, and neither contradict nor needlessly repeat earlier turns.`,
    levels: [
      ['excellent', 5, 'it does all of that'],
      ['good', 4, 'it has a small slip that would not hold the user up'],
      ['fair', 3, 'it helps, but overlooks something said earlier'],
      ['poor', 2, 'it forgets or contradicts something important, so the user must repeat it'],
      ['bad', 1, 'it has lost the thread of the conversation'],
    ],
  }),
];
