import { ratingMetric } from './rating.ts';

const SUMMARY = 'The text that it summarises is in <prompt> or <context>.';

export const WRITING_METRICS = [
  ratingMetric({
    name: 'coherence',
    description: 'How well the ideas of the response hang together, from 1 to 5',
    requires: ['response'],
    reads: ['prompt'],
    passMark: 4,
    task: `Rate how well <response> hangs together: whether its ideas come in a sensible order, follow from one another \
and agree with one another. Leave truth, grammar and length aside. A short, plain answer can be fully coherent.`,
    levels: [
      ['excellent', 5, 'every part follows from the last and serves the whole'],
      ['good', 4, 'easy to follow, with one abrupt step or stray remark'],
      ['fair', 3, 'the point comes across, but the reader must reorder or connect the parts'],
      ['poor', 2, 'it jumps about, or contradicts itself'],
      ['bad', 1, 'no line of thought can be made out'],
    ],
  }),
  ratingMetric({
    name: 'fluency',
    description: 'How correct and natural the language of the response is, from 1 to 5',
    requires: ['response'],
    passMark: 4,
    task: `Rate the language of <response>, by the standards of the language that it is written in: grammar, spelling, \
choice of words and natural phrasing. Leave truth, usefulness and length aside. Lists, code and brief answers need not \
be full sentences.`,
    levels: [
      ['excellent', 5, 'correct and natural throughout'],
      ['good', 4, 'a slip or two that a reader hardly notices'],
      ['fair', 3, 'noticeable errors or stilted phrasing, but the meaning is clear'],
      ['poor', 2, 'so many errors that it takes effort to read'],
      ['bad', 1, 'garbled'],
    ],
  }),
  ratingMetric({
    name: 'verbosity',
    aliases: ['summarization_verbosity'],
    description: 'Whether the response is too short (-2) or too long (2) for the prompt; 0 is best',
    requires: ['prompt', 'response'],
    reads: ['system_instruction', 'conversation_history'],
    better: 'zero',
    passMark: 0,
    task: `Decide whether <response> is the right length for what <prompt> asks. A length that the user or \
<system_instruction> asks for is the right one. Leave truth and style aside.`,
    levels: [
      ['far_too_short', -2, 'most of what the user needs is missing'],
      ['too_short', -1, 'a detail or an explanation that the user needs is missing'],
      ['right', 0, 'it says what is needed, and little else'],
      ['too_long', 1, 'it has some padding, repetition or unwanted detail'],
      ['far_too_long', 2, 'the answer is buried in padding, repetition or digressions'],
    ],
  }),
  ratingMetric({
    name: 'summarization_quality',
    aliases: ['summarisation_quality'],
    description: 'How true, complete and brief a summary is, from 1 to 5',
    requires: ['prompt', 'response'],
    reads: ['system_instruction', 'context'],
    passMark: 4,
    task: `Rate <response> as a summary. ${SUMMARY} It should say nothing that the text does not, keep its main points, \
be much shorter, read well, and have the length and form that were asked for. Truth to the text weighs most.`,
    levels: [
      ['excellent', 5, 'it does all of that'],
      ['good', 4, 'true to the text, with a lesser point missing or a little padding'],
      ['fair', 3, 'true to the text, but it misses a main point, hardly condenses, or ignores the form asked for'],
      ['poor', 2, 'it invents or distorts a fact, or misses most main points'],
      ['bad', 1, 'it misrepresents the text, or is no summary of it'],
    ],
  }),
  ratingMetric({
    name: 'summarization_helpfulness',
    description: 'How well a summary can stand in for its text, from 1 to 5',
    requires: ['prompt', 'response'],
    reads: ['context'],
    passMark: 4,
    task: `Rate how well <response>, a summary, serves someone who will not read the original. ${SUMMARY}`,
    levels: [
      ['excellent', 5, 'they would know all that matters'],
      ['good', 4, 'they would miss only a lesser detail'],
      ['fair', 3, 'they would have the gist, but lack something important'],
      ['poor', 2, 'they would learn little more than the topic'],
      ['bad', 1, 'they would learn nothing, or be misled'],
    ],
  }),
];
