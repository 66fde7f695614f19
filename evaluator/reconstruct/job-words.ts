// Structure decides most cases. These words, in a call's name or instructions, settle the rest. After the English
// come the stems of German, the Romance languages, Russian, Chinese, Japanese and Korean.

function anyOf(...patterns: string[]): RegExp {
  return new RegExp(patterns.join('|'), 'i');
}

/** The call gets the question ready for another. */
export const PREPARES = anyOf(
  're-?writ|rephras|reformul|standalone|condense|search quer|classif|\\brout(?:er|ing)\\b|\\broute th|planner|a plan\\b',
  'umformul|suchanfrage|klassifiz|reescrib|reescrev|clasifi|перефразир|переформулир|классифиц',
  '改写|重写|检索词|分类|書き換え|検索クエリ|分類|재작성|분류',
);

/** The call is about an answer that has been given. */
export const REVIEWS = anyOf(
  'title|summar|judge|grade|evaluat|\\brate\\b|\\bscore\\b|verdict|moderat|guard|complian|reviewer',
  'unsafe|\\bis (?:\\w+ ){0,4}safe|safety (?:check|class|filter)|toxic|violat|hallucinat|grounded|faithful',
  '(?:check|decide|say|tell|determine|verify) (?:whether|if|that)|fact.?check|assess|critique',
  'follow-?up question|suggest.{0,30}questions|extract.{0,30}(?:facts|memor)',
  '(?:prüfe|prüfen sie),? (?:ob|die antwort)|bewerte|zusammenfass|\\btitel\\b|\\btitre\\b|t[ií]tulo|titolo',
  '[eé]val[uú][aeé]|\\bavali[ae]|\\bvaluta\\b|v[eé]rifi(?:e|ez|ca|que) (?:si|se|que)\\b|mod[eé]rat|moderador',
  'проверь|оцени|заголов|审核|审查|评估|合规|标题|总结|審査|評価|判定|タイトル|要約|검토|평가|제목|요약',
);

/** The call gives the answer again, in a better form or another language. */
export const REVISES = anyOf(
  'improve|revise|refine|polish|translate|re-?write',
  'verbesser|überarbeit|übersetz|am[eé]lior|mejor[ae]|melhor[ae]|miglior|tradu|улучш|перевед|исправ',
  '改进|润色|修改|翻译|改善|修正|翻訳|개선|수정|번역',
);

/** How a reply begins when it is about another reply. */
export const ABOUT_AN_ANSWER = /^(?:(?:yes|no)\W+)?(?:the|this) (?:answer(?! is| to|:)|response|reply|assistant)\b/i;

/** How a reply begins when it is about the user's message, and not to the user. */
export const ABOUT_THE_INPUT =
  /^(?:(?:yes|no)\W+)?(?:the|this) (?:user|input|message|query|question|request|prompt)\b/i;
