import { expect, it } from 'vitest';

import turns from '../conformance/turns.json';
import { playTurn } from './turn';

it.each(turns)('$name', ({ decisions, ...script }) => {
  const played = playTurn(script);
  expect(played.map(({ rule, decision }) => rule ?? decision)).toEqual(decisions);
});
