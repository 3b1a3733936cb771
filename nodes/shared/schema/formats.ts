/** The `format` keyword. */

import { format } from '@cfworker/json-schema';

import { faultAt, itIs, NO_FAULTS } from './faults';
import { refuse, refuseSetting, type Builder } from './parts';

const WORDS = new Map([
  ['date', 'a date such as 2025-03-31'],
  ['time', 'a time with its zone, such as 14:30:00Z'],
  ['date-time', 'a date and time such as 2025-03-31T14:30:00Z'],
  ['duration', 'a duration such as P3DT12H'],
  ['email', 'an e-mail address'],
  ['hostname', 'a host name such as shop.example.com'],
  ['ipv4', 'an IPv4 address such as 192.0.2.1'],
  ['ipv6', 'an IPv6 address such as 2001:db8::1'],
  ['uri', 'a full address such as https://example.com/page'],
  ['uri-reference', 'an address such as /page or https://example.com'],
  ['uuid', 'a UUID such as 3f2b8c1e-7d4a-4e9b-a6c5-0d1e2f3a4b5c'],
  ['json-pointer', 'a JSON Pointer such as /items/0'],
]);
const UNCHECKED = [
  ...['idn-email', 'idn-hostname', 'iri', 'iri-reference'],
  ...['uri-template', 'regex', 'relative-json-pointer'],
];
// An IPv4 address in brackets, with a number that opens with 0.
const ZERO_IN_HOST = /\[(?:[\w:]*:)?(?:0\d+\.|(?:\d+\.)+0\d)[\d.]*\]/;
// What the library lets through and the RFCs do not.
const ALSO_WRONG: Partial<Record<string, RegExp>> = {
  'date-time': /\s/,
  ipv4: /\b0\d/,
  email: ZERO_IN_HOST,
  uri: ZERO_IN_HOST,
  'uri-reference': new RegExp(`"|^(?![a-z][a-z\\d+.-]*:)[^/?#:]*:|${ZERO_IN_HOST.source}`, 'i'),
};

export const formatKeyword: Builder<string> = (part, keyword, name) => {
  if (typeof name !== 'string') {
    refuseSetting(part, keyword, 'the name of a format, such as "date"');
  }
  if (!part.job.formats) return;
  if (UNCHECKED.includes(name)) {
    refuse(part, `("${name}") cannot be checked. Use a pattern instead`, keyword);
  }
  if (!WORDS.has(name)) return;
  return (text) =>
    format[name](text) && !ALSO_WRONG[name]?.test(text)
      ? NO_FAULTS
      : faultAt(keyword, `must be ${WORDS.get(name)}`, () => itIs(text));
};
