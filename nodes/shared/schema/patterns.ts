/** JavaScript's regular expressions, run by RE2 so that time is linear in the text. */

import { RE2JS } from 're2js';

import { show } from '../values';
import { faultAt, itIs, NO_FAULTS, type Step } from './faults';
import { refuse, refuseSetting, type Builder, type Part } from './parts';

type Search = (text: string) => boolean;

const MAX_SIZE = 25_000;
const ESCAPE = String.raw`\\[pPu]\{[^{}]{0,60}\}|\\u\w{4}|\\x\w{2}|\\c\w|\\[^]?`;
const TOKEN = new RegExp(
  String.raw`${ESCAPE}|\[(?:\\[^]|[^\]\\])*\]?|\{(?:\d+,?\d*|,\d+)\}|\(\?(?:<?[=!]|:|<[^>()]*>)?|[^]`,
  'gu',
);
const CLASS_MEMBER = new RegExp(`${ESCAPE}|[^]`, 'gu');
const LOOK_AHEAD = /^\(\?[=!]$/;
// RE2JS knows each Unicode property by one name only.
const PROPERTY_NAMES = new Map(
  Object.entries({
    L: ['Letter'],
    Lu: ['Uppercase_Letter'],
    Ll: ['Lowercase_Letter'],
    Lt: ['Titlecase_Letter'],
    N: ['Number'],
    Nd: ['Decimal_Number', 'digit'],
    Z: ['Separator'],
    Zs: ['Space_Separator'],
    Cc: ['Control', 'cntrl'],
    White_Space: ['space'],
    Uppercase: ['Upper'],
    Lowercase: ['Lower'],
  }).flatMap(([known, others]) => others.map((other) => [other, known] as const)),
);
const REFUSED: [RegExp, string][] = [
  [/^\\[1-9k]/, 'has a back-reference, which can take forever. Remove it'],
  [
    /^\(\?$/,
    'has an inline flag such as (?i), or a group that JavaScript does not know. Write [Aa] for ' +
      'either case, and (?<name>...) for a name',
  ],
  [/^\[.*\[:[a-z]+:\]$/, 'has a POSIX class such as [:alpha:]. Write a range such as A-Za-z'],
  [/^\{,/, 'has a count with no least. Give the least first, as in {0,5}'],
];

export const patternKeyword: Builder<string> = (part, keyword, source) => {
  if (typeof source !== 'string') {
    refuseSetting(part, keyword, 'a regular expression in quotes, such as "^[0-9]+$"');
  }
  const matches = patternSearch(part, source, keyword);
  const want = `must match the pattern ${show(source, 120)}`;
  return (text) => (matches(text) ? NO_FAULTS : faultAt(keyword, want, () => itIs(text)));
};

/** `steps` lead from the part to the pattern, for the message when it is refused. */
export function patternSearch(part: Part, source: string, ...steps: Step[]): Search {
  const fail = (problem: string) => refuse(part, problem, ...steps);
  if (source.length > MAX_SIZE) fail(`is longer than ${MAX_SIZE} characters. Shorten it`);
  const written = source.match(TOKEN) ?? [];
  for (const [shape, problem] of REFUSED) {
    if (written.some((token) => shape.test(token))) fail(problem);
  }
  const tokens = written.map(strictToken);
  try {
    // Only read: a RegExp that is never run cannot backtrack.
    new RegExp(tokens.join(''), 'u');
  } catch (error) {
    fail(`is not a regular expression that JavaScript can read (${causeOf(error)})`);
  }
  const searches = conditions(tokens).map(({ body, wanted }) => {
    if (body.some((token) => LOOK_AHEAD.test(token))) {
      fail('has a look-ahead that does not directly follow an opening ^. Move it there');
    }
    const search = compiled(body, fail);
    return (text: string) => search.test(text) === wanted;
  });
  return (text) => searches.every((search) => search(text));
}

/** Spells, as the `u` flag wants it, what browsers tolerate without it: `\@`, `{`, `[\w-.]`. */
function strictToken(token: string): string {
  if (token === '{' || token === '}' || token === ']') return `\\${token}`;
  if (!token.startsWith('[')) return strictEscape(token);
  const members = token.slice(1).match(CLASS_MEMBER) ?? [];
  const isSet = (member?: string) => /^\\[dswp]/i.test(member ?? '');
  const strict = members.map((member, at) =>
    member === '[' || (member === '-' && (isSet(members[at - 1]) || isSet(members[at + 1])))
      ? strictEscape(`\\${member}`)
      : strictEscape(member.replace(/^\\b$/, '\\x08')),
  );
  return `[${strict.join('')}`;
}

function strictEscape(token: string): string {
  const property = /^(\\[pP])\{(?:General_Category=|gc=)?(\w+)\}$/.exec(token);
  if (property) return `${property[1]}{${PROPERTY_NAMES.get(property[2]) ?? property[2]}}`;
  return token.replace(
    /^\\([^A-Za-z\d])$/u,
    (_, character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

/** RE2 has no look-ahead, so `^(?=a)(?!b)c` becomes: `^a` matches, `^b` does not, `^c` does. */
function conditions(tokens: string[]): { body: string[]; wanted: boolean }[] {
  let depth = 0;
  const depths = tokens.map((token) => (depth += token[0] === '(' ? 1 : token === ')' ? -1 : 0));
  const found = [];
  let at = 1;
  if (tokens[0] === '^' && !tokens.some((token, index) => token === '|' && !depths[index])) {
    while (LOOK_AHEAD.test(tokens[at] ?? '')) {
      const end = depths.indexOf(0, at) + 1;
      found.push({ body: ['^', '(', ...tokens.slice(at + 1, end)], wanted: tokens[at] === '(?=' });
      at = end;
    }
  }
  return [...found, { body: [...tokens.slice(0, 1), ...tokens.slice(at)], wanted: true }];
}

function compiled(tokens: string[], fail: (problem: string) => never): RE2JS {
  // RE2JS takes no capturing group inside a look-behind, and nothing here reads one.
  const source = tokens.map((token) => token.replace(/^\((?:\?<.*>)?$/, '(?:')).join('');
  const flags = tokens.some((token) => /^\(\?<[=!]/.test(token)) ? RE2JS.LOOKBEHINDS : 0;
  let search;
  try {
    const translated = RE2JS.translateRegExp(new RegExp(source, 'u'));
    search = RE2JS.compile(translated.replace(/(\\[pP])\{ASCII\}/g, '$1{Ascii}'), flags);
  } catch (error) {
    const advice = 'Keep counts to 1000 (maxLength has no limit), and use short names in \\p{…}';
    return fail(`cannot be checked by this node (${causeOf(error, 1)}). ${advice}`);
  }
  return search.programSize() > MAX_SIZE ? fail('is too large. Use smaller counts') : search;
}

/** Both engines quote the pattern in their message, between colons. */
function causeOf(error: unknown, position = -1): string {
  return (error as Error).message.split(': ').at(position)?.toLowerCase() ?? '';
}
