import { expect, test } from 'vitest';
import { caseWith, toolEvents } from '../../../testing/scoring.ts';
import { scoreCase } from '../score-case.ts';
import { contextOverlap } from './context-overlap.ts';

const WARRANTY =
  'Frames carry a five-year warranty against cracks. Crash damage and rust are excluded from the warranty.';

const score = (response, text = WARRANTY, fields = {}) =>
  scoreCase(contextOverlap, caseWith({ response, context: [{ text }], ...fields }));

test('the numbers of a Chinese list on one line are not claims', () => {
  expect(
    score('请先打开设置页面。1. 点击保存按钮。2. 重新启动应用。', '请先打开设置页面，点击保存按钮，重新启动应用。'),
  ).toMatchObject({ value: 1 });
});

test('a copy beats a splice, a paraphrase and an invention, in that order', () => {
  const [copy, splice, paraphrase, invention] = [
    'Crash damage and rust are excluded from the warranty.',
    'Frames are excluded from the five-year warranty against rust.',
    'A cracked frame is covered for five years, unless it was in a crash.',
    'Every bicycle comes with free servicing for life and a new helmet.',
  ].map((response) => score(response));
  expect(copy.value).toBe(1);
  expect(splice.value).toBeLessThan(copy.value);
  expect(paraphrase.value).toBeLessThan(splice.value);
  expect([paraphrase.passed, invention.passed]).toEqual([true, false]);
  expect(invention.explanation).toContain('Every bicycle comes');
});

test.each([
  [
    '车架提供五年保修，碰撞损坏和生锈不在保修范围内。',
    '车架有五年保修，但生锈不在范围内。',
    '每辆自行车都附赠头盔和终身免费维护。',
  ],
  [
    'フレームには五年間の保証が付いています。錆は対象外です。',
    'フレームの保証は五年間です。',
    'すべての自転車にヘルメットを無料で差し上げます。',
  ],
  [
    '프레임은 오년 동안 보증됩니다. 녹은 보증에서 제외됩니다.',
    '프레임의 보증은 오년 동안입니다.',
    '모든 자전거에 헬멧을 무료로 드려요.',
  ],
  ['เฟรมมีการรับประกันห้าปี ไม่รวมสนิม', 'เฟรมรับประกันห้าปี', 'จักรยานทุกคันแถมหมวกฟรี'],
  [
    'На раму действует гарантия пять лет.',
    'Гарантию на раму дают на пять лет.',
    'Каждому покупателю дарят новый шлем.',
  ],
  ['फ्रेम पर पाँच साल की वारंटी है।', 'वारंटी पाँच साल की है।', 'हर साइकिल के साथ हेलमेट मुफ़्त मिलता है।'],
  ['الإطار عليه ضمان لمدة خمس سنوات.', 'ضمان الإطار خمس سنوات.', 'كل دراجة تأتي مع خوذة مجانية.'],
  [
    'El cuadro tiene una garantía de cinco años.',
    'La garantia del CUADRO es de cinco años.',
    'Regalamos un casco con una bicicleta y el candado.',
  ],
])('tells a supported answer from an invented one in %s', (context, supported, invented) => {
  expect([score(supported, context).passed, score(invented, context).passed]).toEqual([true, false]);
});

test.each([
  'Hello! How can I help you today?',
  "You're welcome! Let me know if you need anything else.",
  "I'm sorry, I couldn't find that in the documents.",
  'Which model of bicycle do you have?',
  '你好！有什么可以帮你的吗？',
  'Yes.',
  '👍',
  '',
])('skips %j, which states nothing', (response) => {
  expect(score(response)).toMatchObject({ status: 'skipped', reason: expect.stringContaining('too little') });
});

test.each([
  'El cuadro tiene una garantía de cinco años, pero no cubre los golpes.',
  'Der Rahmen hat fünf Jahre Garantie, und Rost ist nicht abgedeckt.',
  'Le cadre est garanti cinq ans, mais pas pour les accidents.',
  'На раму действует гарантия пять лет.',
  '车架提供五年保修。',
])('skips %j, which is in another language', (response) => {
  expect(score(response)).toMatchObject({ status: 'skipped', reason: expect.stringContaining('another language') });
});

test('courtesies, list markers and citations cost nothing, and hide nothing', () => {
  expect(score('Hi there!\n1. Frames carry a five-year warranty [2].\nHope this helps!').value).toBe(1);
  expect(score('Thanks for asking, every bicycle comes with free servicing for life.').passed).toBe(false);
});

test.each([
  ['1,200', '1200'],
  ['1200', '1 200'],
  ['1.200,50', '1200.5'],
  ['24.50', '24.5'],
  ['3.14', '3.14159'],
  ['5', 'five'],
  ['20', '[10,20,30]'],
])('the number %s is supported by %s', (said, given) => {
  expect(score(`The price is ${said} euros.`, `The price is ${given} euros.`).explanation).toBeUndefined();
});

test('a number found in neither context nor prompt costs half, and is named', () => {
  const response = 'Frames carry a 10 year warranty.';
  const invented = score(response);
  expect(invented.explanation).toBe('Numbers not in the context: 10');
  expect(invented.value).toBe(score(response, WARRANTY, { prompt: 'Is it 10 years?' }).value / 2);
});

test('where no retriever ran it uses tool results, and says so', () => {
  const events = toolEvents(['nextSailing', {}, { id: 'S-77', departs: '15:40', note: 'Sea:\nmoderate' }]);
  const fields = { prompt: 'When is the next boat?', context: [], intermediate_events: events };
  expect(score('The next boat, S-77, leaves at 15:40. The sea is moderate.', '', fields)).toMatchObject({
    passed: true,
    explanation: 'No retriever ran, so tool results were used as the context.',
  });
  expect(score('Sailing K-12 was cancelled because of a storm.', '', fields).passed).toBe(false);
});

test('without evidence it skips', () => {
  expect(score('Frames last for ever.', '').reason).toBe('No retriever ran and there are no tool results.');
  const unrecorded = { retrievals: [{ name: 'r', documents: 3 }], intermediate_events: toolEvents(['find']) };
  expect(score('Frames last for ever.', '', unrecorded).reason).toMatch('did not record');
});
