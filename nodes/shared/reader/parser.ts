/** Reads one JSON value, and the dialects of JSON that models write, noting each repair. */

import { max_reply_depth, statuses } from '../../../schemas/tables/contract.json';
import type { Json, JsonObject } from '../contract';
import { count, SPACES, stripEnd, stripStart } from '../text';
import { sameJson, setMember } from '../values';
import { unescape } from './escapes';
import { lenientEnd, nextQuote, ODD_SPACES, QUOTES, wordEnd } from './quotes';
import { asRefusal, charAt, Refusal, type Repairs } from './refusal';

export type Parsed = { value: Json; end: number; repairs: Repairs };

const JSON_WORDS = new Map<string, Json>(Object.entries({ true: true, false: false, null: null }));
const GAP_OPENERS = `#/\\${ODD_SPACES}`;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const CONTROL_CHARACTER = /[^ -\uffff]/;

/** One pass over one value. It walks `text`, a copy of `original` with its quotes folded. */
class Pass {
  readonly repairs: Repairs = new Set();

  constructor(
    private readonly original: string,
    private readonly text: string,
    public position: number,
    private readonly lenient: boolean,
  ) {}

  /** `closer` ends the object or list around the value. */
  value(closer: string, depth: number): Json {
    if (this.text[this.position] === ' ') this.position++;
    // In `color: #333` no comment starts.
    const char = this.text[this.position] === '#' ? '#' : this.skipGap();
    if (QUOTES.includes(char)) return this.string(closer);
    if (!'{[('.includes(char)) return '-0123456789'.includes(char) ? this.number() : this.word();
    if (depth >= max_reply_depth.value) throw new Refusal('too_deep', this.position);
    this.position++;
    return char === '{' ? this.object(depth + 1) : this.list(char === '[' ? ']' : ')', depth + 1);
  }

  /** Skips spaces, comments and a block quote's marks, and returns the character after them. */
  private skipGap(): string {
    for (;;) {
      const char = charAt(this.text, this.position);
      if (char === ' ' || char === '\n' || char === '\r' || char === '\t') {
        this.position++;
      } else if (char === '>' && this.text[this.position - 1] === '\n') {
        this.position++;
      } else if (char === '"' || !GAP_OPENERS.includes(char)) {
        return char;
      } else if (
        char === '#' ||
        (char === '/' && '/*'.includes(charAt(this.text, this.position + 1)))
      ) {
        this.skipComment();
      } else if (
        char === '/' ||
        (char === '\\' && !'nrt'.includes(charAt(this.text, this.position + 1)))
      ) {
        return char;
      } else {
        this.position += char === '\\' ? 2 : 1;
        this.repairs.add('odd_space');
      }
    }
  }

  private skipComment(): void {
    const { text, position } = this;
    const ending = text.startsWith('/*', position) ? '*/' : '\n';
    const end = text.indexOf(ending, position + ending.length);
    if (end < 0) throw new Refusal('truncated', text.length);
    // In `"a 27", #2 in stock",` the comment is really the rest of a text.
    const comment = stripEnd(text.slice(position, end), ', \r');
    // "// ... 40 more" stands for members that the model left out.
    if (/^(\.\.\.|…)/.test(stripStart(comment, '/*# '))) throw new Refusal('truncated', end);
    const before = stripEnd(text.slice(Math.max(position - 9, 0), position), ', ');
    if (comment.endsWith('"') && (count(comment, '"') % 2 || before.endsWith(' "'))) {
      throw new Refusal('malformed', end);
    }
    this.position = end + ending.length;
    this.repairs.add('comment');
  }

  private string(closer: string): string {
    const { text, position } = this;
    const strictEnd = nextQuote(text, text[position], position + 1);
    const quote = text[position];
    const isTriple = strictEnd === position + 1 && closer && charAt(text, position + 2) === quote;
    const width = isTriple ? 3 : 1;
    let end = strictEnd;
    if (isTriple) {
      end = text.indexOf(quote.repeat(3), position + 3);
      end = end < 0 ? text.length : end + Number(text[end + 3] === quote);
      this.repairs.add('triple_quotes');
    } else if (closer && this.lenient) {
      end = lenientEnd(text, position, closer);
      if (end !== strictEnd) this.repairs.add('unescaped_quotes');
    }
    if (charAt(text, end) !== '"')
      this.repairs.add(text[end] === "'" ? 'single_quotes' : 'smart_quotes');
    const written = this.original.slice(position + width, end);
    if (CONTROL_CHARACTER.test(written)) this.repairs.add('control_character');
    this.position = end + width;
    return written.includes('\\') ? unescape(written, end, this.repairs) : written;
  }

  private number(): Json {
    const { text, position } = this;
    let end = position + 1;
    while ('0123456789.eE+-'.includes(charAt(text, end))) end++;
    const written = text.slice(position, end);
    // 00731 could be a number or a code, so it has no single reading.
    if (!NUMBER.test(written)) {
      throw new Refusal(text.startsWith('-Inf', position) ? 'bad_number' : 'malformed', end);
    }
    this.position = end;
    const digits = stripStart(written, '-');
    if (digits.length > 15 && /^\d+$/.test(digits)) {
      if (digits.length > 4000) throw new Refusal('bad_number', end);
      // JavaScript would round it, and with it an order or card number.
      if (BigInt(digits) > BigInt(2 ** 53)) {
        this.repairs.add('long_integer');
        return written;
      }
    }
    if (!Number.isFinite(Number(written))) throw new Refusal('bad_number', end);
    return Number(written);
  }

  private word(): Json {
    const { text, position } = this;
    this.position = wordEnd(text, position);
    const word = text.slice(position, this.position);
    const literal = JSON_WORDS.get(word === 'None' ? 'null' : word.toLowerCase());
    if (literal !== undefined && !JSON_WORDS.has(word)) this.repairs.add('python_literal');
    if (literal !== undefined) return literal;
    if (
      statuses.value.includes(word) &&
      stripEnd(text.slice(Math.max(position - 12, 0), position)).endsWith(':')
    ) {
      this.repairs.add('unquoted_status');
      return word;
    }
    if (this.position === text.length) throw new Refusal('truncated', text.length);
    throw new Refusal(
      ['NaN', 'nan', 'Infinity'].includes(word) ? 'bad_number' : 'malformed',
      position,
    );
  }

  /** Reads a key and its colon. */
  private key(): string {
    const { text, position } = this;
    let key: string;
    if (QUOTES.includes(text[position])) {
      key = this.string('');
    } else {
      this.position = wordEnd(text, position);
      key = text.slice(position, this.position);
      this.repairs.add('unquoted_key');
    }
    if (this.skipGap() !== ':' || text[position] === ':')
      throw new Refusal('malformed', this.position);
    this.position++;
    return key;
  }

  /** Whether the text stops here, after a value that cannot have been cut in the middle. */
  private lacksOnlyLastBrace(): boolean {
    const { text, position } = this;
    if (text[position] === ',' || text[position] === '}') return false;
    const rest = stripStart(text.slice(position, position + 200));
    const stops = rest.startsWith('```') || (!rest && position + 200 >= text.length);
    const mayOpenQuotation = text[position - 1] === '"' && ' (:['.includes(text[position - 2]);
    return stops && ']}"'.includes(text[position - 1]) && !mayOpenQuotation;
  }

  private closes(closer: string): boolean {
    const closed = this.skipGap() === closer;
    if (closed) this.position++;
    return closed;
  }

  /** After a value: whether another member follows. */
  private nextMember(closer: string): boolean {
    const { text, position } = this;
    const afterQuote = QUOTES.includes(text[this.position - 1]);
    while (SPACES.includes(charAt(text, this.position))) this.position++;
    // What looks like a comment after a quote may be more of the same text.
    if (afterQuote && !this.lenient && '#/'.includes(text[this.position]))
      throw new Refusal('malformed', this.position);
    if (this.closes(closer)) return false;
    if (text[this.position] === ',') {
      this.position++;
      if (!this.closes(closer)) return true;
      this.repairs.add('trailing_comma');
      return false;
    }
    const next = text[this.position];
    // In a list, only a line break, brackets or quotes show where one member ends.
    const isApart =
      closer === '}' ||
      text.slice(position, this.position).includes('\n') ||
      ['}{', '][', '""'].includes(text[position - 1] + next);
    if (!this.lenient || !isApart || !(closer === '}' ? QUOTES : `${QUOTES}{[`).includes(next))
      throw new Refusal('malformed', this.position);
    this.repairs.add('missing_comma');
    return true;
  }

  private object(depth: number): Json {
    if (this.text[this.position] === '{') {
      // A prompt template doubles its braces, and models copy that.
      const inner = this.value('}', depth);
      if (charAt(this.text, this.position) !== '}') throw new Refusal('malformed', this.position);
      this.position++;
      this.repairs.add('doubled_braces');
      return inner;
    }
    const members: JsonObject = {};
    for (let more = !this.closes('}'); more; more = this.nextMember('}')) {
      const key = this.key();
      const value = this.value('}', depth);
      if (Object.hasOwn(members, key) && !sameJson(members[key], value))
        throw new Refusal('conflicting', this.position);
      setMember(members, key, value);
      if (depth === 1 && !this.lenient && this.lacksOnlyLastBrace()) {
        this.repairs.add('last_brace');
        break;
      }
    }
    return members;
  }

  /** Reads a list, or a tuple as Python writes it. */
  private list(closer: string, depth: number): Json[] {
    const start = this.position - 1;
    const members: Json[] = [];
    for (let more = !this.closes(closer); more; more = this.nextMember(closer))
      members.push(this.value(closer, depth));
    if (closer === ')') {
      // (5) and (1,200) are how accountants write a negative amount.
      const isSpaced = /, |,\)$/.test(this.text.slice(start, this.position));
      if (members.length && !isSpaced && !(members.length > 1 && typeof members[0] === 'string'))
        throw new Refusal('malformed', start);
      this.repairs.add('python_literal');
    }
    return members;
  }
}

/** The value at `start`. The first pass ends each text at its first quote, so valid JSON is never reinterpreted. */
export function readValue(original: string, text: string, start: number): Parsed | Refusal {
  let failedAt = start;
  for (const lenient of [false, true]) {
    const pass = new Pass(original, text, start, lenient);
    try {
      return { value: pass.value('', 0), end: pass.position, repairs: pass.repairs };
    } catch (error) {
      const refusal = asRefusal(error);
      if (refusal.reason !== 'malformed') return refusal;
      failedAt = Math.max(failedAt, refusal.position);
    }
  }
  return new Refusal('malformed', failedAt);
}
