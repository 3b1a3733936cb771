import { expect, test } from 'vitest';

import type { Json } from '../../nodes/shared/contract';
import { type Demands, type Doubt, type Evidence, findDoubt } from '../../nodes/shared/proof';
import cases from '../conformance/proof.json';

type Case = { name: string; data: Json; evidence: Evidence; demands: Demands; doubt: Doubt | null };

test.each(cases as unknown as Case[])('$name', ({ data, evidence, demands, doubt }) => {
  expect(findDoubt(data, evidence, demands)).toEqual(doubt);
});
