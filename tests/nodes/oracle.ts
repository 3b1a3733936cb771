/** Answers one JSON request a line, so that Python's tests can compare the two readers. */

import { createInterface } from 'node:readline';

import { extractor } from '../../nodes/shared/extractor';
import { normalizer } from '../../nodes/shared/normalizer';
import { findDoubt } from '../../nodes/shared/proof';
import { optionalNormalizer } from '../../nodes/shared/optional';
import { schemaFromExample } from '../../nodes/shared/schema/examples';
import { compileSchema } from '../../nodes/shared/validator';
import { checkAttempt } from '../../nodes/shared/wall';
import { playTurn, type Script } from './turn';

const HELPERS = {
  normalize: (reply: unknown) => normalizer()(reply),
  extract: (reply: unknown, schema: unknown) => extractor(schema)(reply),
  validate: (values: unknown, schema: unknown) => {
    try {
      return (values as unknown[]).map(compileSchema(schema, { formats: true }));
    } catch (error) {
      return (error as Error).message;
    }
  },
  optional: (reply: unknown) => optionalNormalizer()(reply),
  turn: (script: unknown) => playTurn(script as Script),
  example: (example: unknown) => schemaFromExample(example),
  proof: (given: unknown) => findDoubt(...(given as Parameters<typeof findDoubt>)),
  wall: (item: unknown) => checkAttempt(item, { required: ['id'] }),
};

createInterface({ input: process.stdin }).on('line', (line) => {
  const [name, input, schema] = JSON.parse(line) as [keyof typeof HELPERS, unknown, unknown];
  process.stdout.write(`${JSON.stringify(HELPERS[name](input, schema))}\n`);
});
