/** `$ref`, which is linked to its target once the whole schema has compiled. */

import { sameJson, show } from '../values';
import { MAX_LEVELS, type Check, type Step } from './faults';
import { compilePart, refuse, refuseSetting, type Builder, type Fields, type Part } from './parts';

const IN_PLACE = new Set<Step>([
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
  ...['dependencies', 'dependentSchemas', '$ref'],
]);

/** An address resolved against a base, and its fragment. Empty if it is no address. */
function resolved(reference: string, base: string): { address: string; fragment: string } {
  const [path, ...rest] = reference.split('#');
  const address = !path ? base : URL.canParse(path, base) ? new URL(path, base).href : '';
  const fragment = rest
    .join('#')
    .replace(/(?:%[\da-f]{2})+/gi, (hex) => Buffer.from(hex.replaceAll('%', ''), 'hex').toString());
  return { address, fragment };
}

export const idKeyword: Builder<never> = (part, keyword, id) => {
  if (typeof id !== 'string') refuseSetting(part, keyword, 'text');
  const { address, fragment } = resolved(id, part.base);
  if (part.draft === '2020-12' && fragment) {
    refuseSetting(part, keyword, 'an address with no # part, which goes in $anchor');
  }
  part.base = address || refuseSetting(part, keyword, 'a full address');
};

export const anchorKeyword: Builder<never> = (part, keyword, name) => {
  if (typeof name !== 'string' || !/^[\p{XIDS}_.-][\p{XIDC}.-]*$/u.test(name)) {
    refuseSetting(part, keyword, 'a plain name such as "address"');
  }
};

export const dynamicReferenceKeyword: Builder<never> = (part, keyword) =>
  refuse(part, 'cannot be checked by this node. Use $ref, or the pasted Python', keyword);

/** Runs its target once a value, so that a schema which reaches it by many routes stays quick. */
export const referenceKeyword: Builder<unknown> = (part, keyword, address) => {
  if (typeof address !== 'string') refuseSetting(part, keyword, 'text such as "#/$defs/address"');
  const { links, memo } = part.job;
  links.push(part);
  return (value, evaluated) => {
    const target = part.target!;
    const results = memo.get(target) ?? memo.set(target, new Map()).get(target)!;
    let known = results.get(value);
    if (!known || (evaluated && !known.evaluated)) {
      const own = evaluated && new Set<Step>();
      known = { faults: target.check(value, own), evaluated: own };
      results.set(value, known);
    }
    if (evaluated) known.evaluated?.forEach((step) => evaluated.add(step));
    return known.faults;
  };
};

/** Gives each reference its target, and returns the check of the whole schema. */
export function linkReferences(root: Part): Check {
  const { links, parts } = root.job;
  if (!links.length) return root.check;
  const named = namedParts(root);
  for (const part of links) {
    part.target = targetOf(part, named);
    part.children.push({ keyword: '$ref', part: part.target });
  }
  const looping = endlessPart(parts.values(), (keyword) => IN_PLACE.has(keyword));
  if (looping) {
    const problem = `leads back to itself, or through more than ${MAX_LEVELS} steps, without`;
    refuse(looping, `${problem} entering a field or an item. Remove that $ref`);
  }
  if (!endlessPart([root], (keyword) => keyword !== '$defs' && keyword !== 'definitions')) {
    return root.check;
  }
  return (value) => {
    refuseDeepValue(value, 1);
    return root.check(value);
  };
}

/** Parts by `address#anchor`. */
function namedParts(root: Part): Map<string, Part> {
  const named = new Map<string, Part>();
  for (const part of root.job.parts.values()) {
    const { $id = '', $anchor, $dynamicAnchor } = part.schema as Partial<Record<string, string>>;
    const [address, fragment] = $id.split('#');
    const names = [fragment, $anchor, $dynamicAnchor].filter(Boolean);
    for (const name of address || part === root ? [...names, ''] : names) {
      const first = named.get(`${part.base}#${name}`);
      if (!first) named.set(`${part.base}#${name}`, part);
      else if (!sameJson(first.schema, part.schema)) {
        refuse(part, 'has the same $id or anchor as another part. Rename one');
      }
    }
  }
  return named;
}

function targetOf(part: Part, named: Map<string, Part>): Part {
  const reference = part.schema.$ref as string;
  const fail = (problem: string) => refuse(part, `(${show(reference, 200)}) ${problem}`, '$ref');
  const nothing = 'points to nothing. Check its spelling';
  const { address, fragment } = resolved(reference, part.base);
  if (!named.has(`${address}#`)) {
    fail('is outside this schema, and nothing is downloaded. Copy that part into $defs');
  }
  const [anchor, ...tokens] = fragment.split('/');
  if (anchor && tokens.length) fail(nothing);
  let nearest = named.get(`${address}#${anchor}`) ?? fail(nothing);
  let { source, location } = nearest;
  for (const token of tokens) {
    const name = token.replaceAll('~1', '/').replaceAll('~0', '~');
    const step = Array.isArray(source) ? Number(/^\d+$/.exec(name)?.[0]) : name;
    if (typeof source !== 'object' || !source || !Object.hasOwn(source, step)) fail(nothing);
    source = (source as Fields)[step];
    location = [...location, step];
    nearest = part.job.parts.get(JSON.stringify(location)) ?? nearest;
  }
  return compilePart(source, location, nearest);
}

/** A part that lies on a loop or starts an overlong chain, along the keywords to follow. */
function endlessPart(starts: Iterable<Part>, follows: (keyword: Step) => boolean) {
  // 0 marks a part whose children are still being walked.
  const heights = new Map<Part, number>();
  const walk = (part: Part, path: Part[]): Part | undefined => {
    if (heights.has(part)) return heights.get(part) ? undefined : part;
    if (path.length >= MAX_LEVELS) return path[0];
    heights.set(part, 0);
    let height = 1;
    for (const child of part.children.filter(({ keyword }) => follows(keyword))) {
      const endless = walk(child.part, [...path, part]);
      if (endless) return endless;
      height = Math.max(height, 1 + heights.get(child.part)!);
    }
    heights.set(part, height);
    return height > MAX_LEVELS ? part : undefined;
  };
  for (const start of starts) {
    const endless = walk(start, []);
    if (endless) return endless;
  }
  return undefined;
}

/** Throws past the limit: `not` would turn an ordinary fault into a pass. */
function refuseDeepValue(value: unknown, level: number): void {
  if (typeof value !== 'object' || value === null) return;
  if (level > MAX_LEVELS) throw new RangeError();
  for (const member of Object.values(value)) refuseDeepValue(member, level + 1);
}
