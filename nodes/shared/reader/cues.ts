/** Reads the sentences beside a value as classes of cue, and judges what they say of it. */

import { cues } from '../../../schemas/tables/standing.json';
import { count, lastCharacters, strip, wordsOf } from '../text';

const CLASS_OF = new Map(
  Object.entries(cues.value).flatMap(([name, listed]) => listed.map((cue) => [cue, name] as const)),
);

/** Each sentence as its lower-case words between ^ and $, which is how cues are written. */
export function sentences(prose: string): string[] {
  return prose
    .toLowerCase()
    .replace(/["“”«»¿¡*_`#~<>()[\]{}/=|\r-]/g, ' ')
    .replace(/[,:—]/g, '|')
    .replaceAll('’', "'")
    .replaceAll("n't", ' not')
    .split(/\. |[!?;\n]/)
    .map((line) => strip(line, ' .|').replaceAll('|', ' | '))
    .filter(Boolean)
    .map((line) => `^ ${line} $`);
}

/** The class of each cue, and - for any other word. A word of the `written` value is work. */
export function classesOf(sentence: string, written = ''): string {
  const words = wordsOf(sentence);
  const classes: string[] = [];
  for (let start = 0; start < words.length;) {
    const word = words[start];
    const phrases = [3, 2, 1].map((width) => words.slice(start, start + width).join(' '));
    const cue = phrases.find((phrase) => CLASS_OF.has(phrase)) ?? '';
    // These endings mark a past tense.
    if (word.endsWith('ó')) classes.push('own');
    if (word.endsWith('é') || (word.endsWith('ed') && words[start - 1] === 'i'))
      classes.push('claim');
    const stem = /^.{5}/su.exec(word)?.[0];
    classes.push(CLASS_OF.get(cue) ?? (stem && written.includes(stem) ? 'work' : '-'));
    start += count(cue, ' ') + 1;
  }
  return classes.join(' ').replaceAll(' filler', '');
}

function holds(classes: string, ...names: string[]): boolean {
  return names.some((name) => classes.includes(name));
}

function upTo(classes: string, name: string): string {
  return classes.split(name, 1)[0];
}

/** Whether the sentence that leads into a value gives it as something else than the answer. */
function onlyShows(sentence: string, isStrict: boolean, remark = ''): boolean {
  if (holds(sentence, 'condition', 'negation label', 'future label', 'future - label')) return true;
  // "She asked me to cancel, and I did:" is judged from the clause that presents the work.
  const presented = Math.max(sentence.lastIndexOf('claim'), sentence.lastIndexOf('presenting'), 0);
  const lead = sentence.slice(sentence.slice(0, presented).lastIndexOf('pause') + 1);
  const isShape = holds(lead, 'shape') && !holds(upTo(lead, 'shape'), 'manner', 'success');
  if (isShape || holds(lead, 'showing')) return true;
  const isLabelled = holds(upTo(lead, 'source'), 'label');
  const isBare = !isLabelled && !holds(lead, 'presenting', 'claim', 'work', 'success');
  const isDisputed =
    holds(lead, 'source') || (holds(remark, 'negation') && !holds(remark, 'excuse'));
  return isStrict && (holds(lead, 'hedge') || (isBare && isDisputed));
}

/** Whether a key or a label names what follows as an example, an input or a source. */
export function isShown(label: string): boolean {
  const classes = classesOf(sentences(lastCharacters(label, 200)).at(-1) ?? '');
  return holds(classes, 'example') || onlyShows(classes, true);
}

/** Whether the last word on the work is that it was not done. */
function admitsFailure(remarks: string[]): boolean {
  let hasFailed = false;
  for (const clause of remarks.flatMap((remark) => remark.split('pause'))) {
    if (holds(clause, 'negation') && !holds(clause, 'excuse'))
      hasFailed ||= holds(clause, 'own', 'claim', 'success', 'negation work');
    else if (holds(clause, 'failure')) hasFailed ||= !holds(clause, 'excuse');
    else if (holds(clause, 'success') || (holds(clause, 'claim') && holds(clause, 'work')))
      hasFailed = false;
  }
  return hasFailed;
}

/** The reason code if the sentences before and after a value disown it. */
export function doubtIn(
  earlier: string[],
  leadsIn: boolean,
  later: string[],
  written: string,
  isClaim: boolean,
): string {
  const classes = [...earlier, ...later].map((each) => classesOf(each, written.toLowerCase()));
  // What is said under a condition, of the person addressed or of a first try is no verdict.
  let remarks = classes.map((each) => upTo(upTo(each, 'condition'), 'aside'));
  // Nor is what the value itself reports, such as a draft, a declined card or no open orders.
  const reported = classesOf(sentences(written).join(' '));
  for (const name of ['example', 'failure', 'negation'].filter((each) => holds(reported, each)))
    remarks = remarks.map((each) => (holds(each, 'work') ? each.replaceAll(name, '-') : each));
  const hasFailed = admitsFailure(remarks);
  const turn = earlier.length;
  const isStrict = isClaim || hasFailed || holds(remarks.slice(0, turn - 1).join(''), 'negation');
  if (
    (leadsIn && onlyShows(classes[turn - 1], isStrict, classes[turn])) ||
    holds(remarks.join(''), 'example') ||
    holds(remarks.slice(turn).join(''), 'retraction')
  ) {
    return 'not_the_answer';
  }
  return hasFailed ? 'contradicted' : '';
}
